package drain

import (
	"context"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
)

// silentServer answers no read of a node. It fails as the real client does.
type silentServer struct{ API }

func (silentServer) Node(ctx context.Context, _ string) (*corev1.Node, error) {
	<-ctx.Done()
	return nil, context.Cause(ctx)
}

func TestALastReadThatTakesTooLongSaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := withConcludeTimeout(t.Context())
		defer cancel()
		node := Node{Name: "n"}
		node.API = silentServer{}
		want := "the cordon of node n could not be checked: the API server did not answer within 3s"
		expect(t, "the error", want, node.checkCordon(ctx))
	})
}
