package main

import (
	"flag"
	"testing"

	"github.com/tfeach/tfeach/internal/enginetest"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestMain(m *testing.M) { enginetest.Main(m, main) }
