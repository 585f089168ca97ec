package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/hearsay-gateway/hearsay/internal/display"
)

// The first argument with which the launcher starts its own program again.
const (
	superviseHelper = "sandbox-supervise"
	undoHelper      = "sandbox-undo"
)

// Helper plays the part that args name, if they name one. A program that
// prepares a sandbox must call it first of all, and exit if it is a helper.
func Helper(args []string) (status int, isHelper bool) {
	var err error
	switch {
	case len(args) > 2 && args[0] == superviseHelper && os.Getpid() == 1:
		status, err = supervise(args[1] == "true", args[2:])
	case len(args) == 3 && args[0] == undoHelper:
		err = undoAfterKill(args[1], args[2])
	default:
		return 0, false
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1, true
	}
	return status, true
}

// supervise is the sandbox's first process. When it returns, Linux ends the rest.
func supervise(inForeground bool, args []string) (int, error) {
	if err := keepDescriptors(); err != nil {
		return 0, err
	}
	// A pkill that is meant for the command finds its arguments here too.
	signal.Notify(make(chan os.Signal, 1), slices.DeleteFunc([]os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM}, signal.Ignored)...)
	if err := sendListeners(); err != nil {
		return 0, err
	}
	tty, _ := openControlling() // Without one, the launcher never lends it.
	command, err := start(args, &syscall.SysProcAttr{Setpgid: true, Foreground: inForeground, Ctty: tty})
	if err != nil {
		status, reason := 126, err.Error()
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
			status, reason = 127, "it is not installed, or the sandbox cannot see it (filesystem.read can grant its folder)"
		}
		fmt.Fprintf(os.NewFile(stderrFile, "stderr"), "gateway: %s does not start: %s\n", display.Visible(args[0]), display.Visible(reason))
		return status, nil
	}
	go obey(command, tty)
	for {
		var status syscall.WaitStatus
		child, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 0, err
		case child != command:
		case status.Stopped():
			_, _ = unix.Write(controlFile, []byte{byte(status.StopSignal())}) // If the launcher is gone, obey ends the sandbox.
		default:
			return exitStatus(status), nil
		}
	}
}

// keepDescriptors keeps from the command the supervisor's descriptors, and any
// that the launcher inherited.
func keepDescriptors() error {
	open, err := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		if fd, _ := strconv.Atoi(entry.Name()); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return errors.Join(err, unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

func sendListeners() error {
	var fds []int
	for _, address := range []string{ModelsAddress, ProxyAddress} {
		listener, err := net.Listen("tcp4", address)
		if err != nil {
			return err
		}
		defer listener.Close()
		raw, err := listener.(*net.TCPListener).SyscallConn()
		if err == nil {
			err = raw.Control(func(fd uintptr) { fds = append(fds, int(fd)) })
		}
		if err != nil {
			return err
		}
	}
	return unix.Sendmsg(controlFile, []byte{0}, unix.UnixRights(fds...), nil, 0)
}

func start(args []string, group *syscall.SysProcAttr) (int, error) {
	program, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, err
	}
	return syscall.ForkExec(program, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, stderrFile}, Sys: group})
}

// A terminal sends these to a whole job.
var groupSignals = []unix.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGWINCH, unix.SIGTSTP, unix.SIGCONT}

func obey(command, tty int) {
	for {
		var o order
		if size, err := unix.Read(controlFile, o[:]); errors.Is(err, unix.EINTR) {
			continue
		} else if size != len(o) {
			os.Exit(1)
		}
		if o[1] != 0 {
			setForeground(tty, command)
		}
		sig, target := unix.Signal(o[0]), command
		if slices.Contains(groupSignals, sig) {
			target = -command
		}
		_ = unix.Kill(target, sig) // It may just have ended.
	}
}
