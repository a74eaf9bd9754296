package main

type optimizeCommands struct{}
