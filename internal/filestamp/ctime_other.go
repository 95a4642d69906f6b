//go:build !(darwin || freebsd || netbsd)

package filestamp

import "syscall"

func ctime(raw *syscall.Stat_t) int64 { return raw.Ctim.Nano() }
