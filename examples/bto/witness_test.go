package main

import "testing"

func TestWitness(t *testing.T) { runScripts(t, "witness", nil) }
