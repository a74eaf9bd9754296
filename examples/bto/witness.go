package main

type witnessCommands struct{}
