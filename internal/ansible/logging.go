package ansible

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"
)

// Logging holds the log's options. Every module's options embed it.
type Logging struct {
	LogFile  string `option:"log_file,path"`
	LogLevel string `option:"log_level,word" choices:"error,warn,info,debug,trace"`
}

func (o Logging) logging() Logging { return o }

// Options is a struct that embeds Logging.
type Options interface{ logging() Logging }

// origin is what the action plugin tells about the task. A module that is run by hand has none of it.
type origin struct {
	Task         string `option:"task"`
	TaskID       string `option:"task_id"`
	Host         string `option:"host"`
	NoLog        *bool  `option:"no_log"` // Ansible's own key is also true with no_target_syslog
	ProgressFile string `option:"progress_file"`
	HostOptions  any    `option:"host_options"`
}

// labels tell one task's lines from another's in a shared file. The callback plugin uses the same names.
func (o origin) labels() map[string]any {
	labels := map[string]any{"pid": os.Getpid()}
	if o.TaskID != "" {
		labels["task"], labels["task_id"], labels["host"] = o.Task, o.TaskID, o.Host
	}
	return labels
}

// getenvTrimmed drops the newline or carriage return of a variable that comes from a file.
func getenvTrimmed(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func debugLogsWanted() bool {
	// The variable is the operator's, which reports a bad value.
	wanted, _ := toBool(quoted(getenvTrimmed("ANSIBLE_DEBUG_LOGS")))
	return wanted
}

func (o Logging) path() string {
	fromVariable, _ := toPath(quoted(getenvTrimmed("FERRY_LOG_FILE"))) // what quoted gives is text
	return cmp.Or(strings.TrimRight(o.LogFile, "\r\n"), fromVariable)
}

// level only warns of a bad variable, which would otherwise fail every task of an operator.
func (o Logging) level(warn func(string)) hclog.Level {
	fromVariable := getenvTrimmed("FERRY_LOG_LEVEL")
	level := hclog.LevelFromString(cmp.Or(o.LogLevel, fromVariable, "info"))
	if level != hclog.NoLevel && level != hclog.Off {
		return level
	}
	if o.LogLevel == "" { // a bad option has failed the task
		warn(fmt.Sprintf("FERRY_LOG_LEVEL must be one of: error, warn, info, debug, trace, got: %s. The level is info.",
			fromVariable))
	}
	return hclog.Info
}
