package main

type benchmarkCommands struct{}
