package main

type setupCommand struct{}
