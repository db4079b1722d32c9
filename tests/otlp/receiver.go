// The OpenTelemetry Collector's OTLP receiver, on a free port of loopback. It writes that port to
// the file that it is given, and prints each request as a line of JSON.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer/xconsumer"
	"go.opentelemetry.io/collector/pdata/pprofile"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/xreceiver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func show(_ context.Context, profiles pprofile.Profiles) error {
	text, err := (&pprofile.JSONMarshaler{}).MarshalProfiles(profiles)
	fmt.Printf("%s\n", text)
	return err
}

func main() {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	address := probe.Addr().(*net.TCPAddr)
	check(probe.Close())

	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{
		"protocols": map[string]any{"http": map[string]any{"endpoint": address.String()}},
	}).Unmarshal(config))
	consumer, err := xconsumer.NewProfiles(show)
	check(err)
	settings := receiver.Settings{TelemetrySettings: componenttest.NewNopTelemetrySettings()}
	check(settings.ID.UnmarshalText([]byte(factory.Type().String())))
	server, err := factory.(xreceiver.Factory).CreateProfiles(context.Background(), settings, config, consumer)
	check(err)
	check(server.Start(context.Background(), componenttest.NewNopHost()))
	check(os.WriteFile(os.Args[1], fmt.Appendln(nil, address.Port), 0o644))
	select {}
}
