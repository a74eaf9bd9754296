//go:build !unix

package command

import "os/exec"

func ownGroup(*exec.Cmd) (end func()) { return func() {} }
