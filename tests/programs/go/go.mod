module flyrec/tests

go 1.19
