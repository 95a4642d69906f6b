// Package ansible speaks Ansible's protocol for binary modules: a JSON args file in, one JSON object out.
// It also does what Ansible does only for Python modules: coercion, aliases, validation and masking.
package ansible

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// stopGrace is how long a module may clean up after it was told to stop.
const stopGrace = 20 * time.Second

const argsFileCheckInterval = 500 * time.Millisecond

// Module does a task's work. It fails by returning an error, with any values that it has all the same.
type Module[O Options] func(ctx context.Context, task *Task, options O) (Result, error)

// Main runs module as the process, and does not return.
//
// Any goroutine that defers apimachinery's HandleCrash, as client-go's and the engines' do, ends the
// process with a result if it panics.
func Main[O Options](name string, module Module[O]) {
	task := newTask(name)
	stderr, err := divertStderr(task.Log)
	var exiting sync.Mutex // never unlocked: the first caller exits, and any other waits for that
	exit := func(result Result, failure error) {
		exiting.Lock()
		for _, line := range stderr.take() {
			task.Log.Warn("stderr", "line", line)
		}
		task.end(result, failure)
		if err := task.print(os.Stdout, result, failure); err != nil || failure != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	if err != nil {
		exit(nil, err)
	}
	utilruntime.PanicHandlers = []func(context.Context, any){func(_ context.Context, r any) {
		failure := fmt.Errorf("internal error in %s, please report it: %v", name, r)
		exit(Result{"exception": string(debug.Stack())}, failure)
	}}
	defer utilruntime.HandleCrash()

	if len(os.Args) != 2 {
		exit(nil, fmt.Errorf("usage: %s ARGS_FILE, where the file holds the options as one JSON object", name))
	}
	ctx := untilStopped(os.Args[1])
	context.AfterFunc(ctx, func() {
		time.Sleep(stopGrace)
		exit(Result{"changed": true}, fmt.Errorf("%w, and could not finish cleaning up", context.Cause(ctx)))
	})
	var options O
	err = task.load(os.Args[1], &options)
	task.begin(options.logging()) // also after an error, which belongs in the log
	if err != nil {
		exit(nil, err)
	}
	exit(module(ctx, task, options))
}

// untilStopped returns a context that ends on a signal, or when the args file disappears. That is the only
// trace of a task's timeout keyword: Ansible abandons the process and removes its temporary directory.
func untilStopped(argsFile string) context.Context {
	ctx, stop := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // Notify would undo nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		ticks := time.Tick(argsFileCheckInterval)
		for ctx.Err() == nil {
			select {
			case sig := <-signals:
				stop(fmt.Errorf("the task was stopped by a signal (%v)", sig))
			case <-ticks:
				if _, err := os.Stat(argsFile); errors.Is(err, fs.ErrNotExist) {
					stop(errors.New("the task was stopped: its args file is gone"))
				}
			}
		}
	}()
	return ctx
}
