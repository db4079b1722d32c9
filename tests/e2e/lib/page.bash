# For suites that look into a report.

# The JSON at the start of a page's data.
data_of() {
    python3 -c 'import base64, re, sys, zlib
text = re.search(r"id=\"data\"[^>]*>([^<]*)", open(sys.argv[1]).read())[1]
print(zlib.decompress(base64.b64decode(text)).split(b"\n")[0].decode())' "$1"
}
