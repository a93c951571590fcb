package shellproc

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && helperPrograms[os.Args[1]] != nil {
		fmt.Println("ready")
		helperPrograms[os.Args[1]]()
		return
	}
	goleak.VerifyTestMain(m)
}

// helperPrograms are run by re-executing the test binary as "$HELPER name".
var helperPrograms = map[string]func(){
	"read":   readKey,
	"poll":   func() { pollForever(0, unix.POLLIN) },
	"hangup": func() { pollForever(0, 0) },
	"epoll": func() {
		for epoll := createStdinEpoll(); ; {
			_, _ = unix.EpollWait(epoll, make([]unix.EpollEvent, 1), -1)
		}
	},
	"nested": func() { pollForever(createStdinEpoll(), unix.POLLIN) },
	"select": func() {
		for fd := requireValue(unix.FcntlInt(0, unix.F_DUPFD, 70)); ; {
			var set unix.FdSet
			set.Set(fd)
			_, _ = unix.Select(fd+1, &set, nil, nil, nil)
		}
	},
	"runtime": func() { requireValue(requireValue(os.Open("/dev/tty")).Read(make([]byte, 1))) },
	"server": func() {
		log := requireValue(os.OpenFile("/dev/tty", os.O_WRONLY, 0))
		defer log.Close()
		requireValue(requireValue(net.Listen("unix", "socket")).Accept())
	},
	"spin": func() {
		go readKey()
		for {
			runtime.Gosched()
		}
	},
	"many-threads": func() {
		started := make(chan struct{})
		for range 1000 {
			go func() {
				runtime.LockOSThread()
				started <- struct{}{}
				select {}
			}()
			<-started
		}
		go readKey()
		fmt.Println("threads started")
		pollForever(0, 0)
	},
	"closed-read": func() { setNonDumpable(); readKey() },
	"closed-poll": func() { setNonDumpable(); pollForever(0, unix.POLLIN) },
	"closed-idle": func() { setNonDumpable(); pollForever(0, 0) },
}

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readKey() { requireValue(os.Stdin.Read(make([]byte, 1))) }

func pollForever(fd int, events int16) {
	for {
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, -1)
	}
}

func createStdinEpoll() int {
	epoll := requireValue(unix.EpollCreate1(0))
	return requireValue(epoll, unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, 0, &unix.EpollEvent{Events: unix.EPOLLIN}))
}

// setNonDumpable makes the process's /proc files readable only by root, as ssh-agent does.
func setNonDumpable() {
	fmt.Println(requireValue("closed", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)))
}
