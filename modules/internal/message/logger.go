package message

import (
	"slices"

	"github.com/hashicorp/go-hclog"
)

// Logger returns a logger for an engine. It explains each field that is an error, so that the log has the same words
// as the result.
func Logger(log hclog.Logger, own ...Wording) hclog.Logger { return explainingLogger{log, own} }

type explainingLogger struct {
	hclog.Logger
	wordings []Wording
}

func (l explainingLogger) With(fields ...any) hclog.Logger {
	return explainingLogger{l.Logger.With(l.explain(fields)...), l.wordings}
}

func (l explainingLogger) Log(level hclog.Level, msg string, fields ...any) {
	l.Logger.Log(level, msg, l.explain(fields)...)
}

func (l explainingLogger) Trace(msg string, fields ...any) { l.Log(hclog.Trace, msg, fields...) }
func (l explainingLogger) Debug(msg string, fields ...any) { l.Log(hclog.Debug, msg, fields...) }
func (l explainingLogger) Info(msg string, fields ...any)  { l.Log(hclog.Info, msg, fields...) }
func (l explainingLogger) Warn(msg string, fields ...any)  { l.Log(hclog.Warn, msg, fields...) }
func (l explainingLogger) Error(msg string, fields ...any) { l.Log(hclog.Error, msg, fields...) }

func (l explainingLogger) explain(fields []any) []any {
	explained := slices.Clone(fields)
	for i, field := range fields {
		if err, ok := field.(error); ok {
			explained[i] = Explain(err, l.wordings...)
		}
	}
	return explained
}
