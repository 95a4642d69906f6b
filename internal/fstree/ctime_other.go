//go:build !(darwin || freebsd || netbsd)

package fstree

import "syscall"

func ctime(raw *syscall.Stat_t) int64 { return raw.Ctim.Nano() }
