package main

type catalogCommands struct{}
