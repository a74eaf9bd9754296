package main

type triggerCommands struct{}
