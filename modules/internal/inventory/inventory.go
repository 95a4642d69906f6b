// Package inventory is the process behind the inventory plugin. It lists pods and nodes, and makes hosts of them.
package inventory

import (
	"context"
	"encoding/json"
	"io"

	"ferry.kube/internal/ansible"
	"ferry.kube/modules/internal/connect"
)

// Step is what the plugin asks for. It caches only the answer to List, which holds no credential.
type Step int

// Connect makes no API call.
const (
	Connect Step = iota
	List
)

// answer is the one JSON object that the plugin reads.
type answer struct {
	ansible.Report
	Connection *connection `json:"connection,omitempty"`
	Inventory  *inventory  `json:"inventory,omitempty"`
}

// Run reads the options of an inventory file as JSON, and writes the answer. The answer also reports a failure.
func Run(step Step, in io.Reader, out io.Writer) error {
	plugin, err := ansible.StartPlugin("ferry.kube.inventory")
	if err != nil {
		return err
	}
	defer plugin.CloseLog()
	object, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	result, err := answerTo(context.Background(), plugin.Task, step, object)
	result.Report = plugin.Report(err)
	return json.NewEncoder(out).Encode(result)
}

func answerTo(ctx context.Context, task *ansible.Task, step Step, object []byte) (answer, error) {
	var o Options
	if err := task.Decode(object, &o); err != nil {
		return answer{}, err
	}
	endpoint, err := connect.Resolve(task, o.Connection)
	if err != nil {
		return answer{}, err
	}
	if step == Connect {
		if len(o.Pods) > 0 {
			warnOfVariables(task.Warn)
		}
		return answer{Connection: newConnection(o.Connection, endpoint)}, nil
	}
	client, err := connect.NewClient(task, endpoint)
	if err != nil {
		return answer{}, err
	}
	listed, err := lister{api: client, warn: task.Warn}.list(ctx, o)
	return answer{Inventory: listed}, err
}
