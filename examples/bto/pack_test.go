package main

import "testing"

func TestPack(t *testing.T) { runScripts(t, "pack", nil) }
