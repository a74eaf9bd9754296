package main

type judgeCommands struct{}
