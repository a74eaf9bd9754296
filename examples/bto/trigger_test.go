package main

import "testing"

func TestTrigger(t *testing.T) { runScripts(t, "trigger", nil) }
