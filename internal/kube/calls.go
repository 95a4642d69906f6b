package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// call makes one request, and accepts only the expected answer. into may be nil. It turns off client-go's hidden
// retries, which would sit on a budget's 429 for 100 s.
func call(ctx context.Context, request *rest.Request, want expected, into any) error {
	ctx, cancel := withCallTimeout(ctx)
	defer cancel()
	body, err := request.MaxRetries(0).Do(ctx).Raw()
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) { // that does not say why
		return context.Cause(ctx)
	}
	if err != nil {
		return withoutQuery(err)
	}
	return want.decode(request.URL().Path, body, into)
}

// withoutQuery shortens the URL that net/http adds to an error. An answer needs none.
func withoutQuery(err error) error {
	failure, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if _, answered := StatusOf(err); answered || errors.As(err, new(*unexpectedError)) {
		return failure.Err
	}
	failure.URL, _, _ = strings.Cut(failure.URL, "?")
	return failure
}

// follow ends after half a minute, because a watch on a dead link looks like a quiet one.
func follow[T runtime.Object](ctx context.Context, request *rest.Request, handle func(watch.EventType, T)) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	events, err := request.Param("watch", "true").MaxRetries(0).Watch(ctx)
	if err != nil {
		return withoutQuery(err)
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, ok := event.Object.(T)
		if !ok && ctx.Err() == nil {
			return apierrors.FromObject(event.Object)
		}
		if ok {
			handle(event.Type, object)
		}
	}
	return nil
}

// inGroup sends a request to a group's version v1. The core group is "".
func inGroup(group string, request *rest.Request) *rest.Request {
	if group == "" {
		return request
	}
	return request.AbsPath("apis", group, "v1")
}

// Pod reads a pod.
func (c *Client) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, call(ctx, c.core.Get().Namespace(namespace).Resource("pods").Name(name), expected{kind: "Pod", name: name}, pod)
}

// PodsMatching lists a namespace's pods by a label selector.
func (c *Client) PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error) {
	request := func() *rest.Request {
		return c.core.Get().Namespace(namespace).Resource("pods").Param("labelSelector", selector)
	}
	return listPods(ctx, request, func(pod corev1.Pod) bool { return pod.Namespace == namespace })
}

// AddEphemeralContainer adds a container to a running pod. It fails if the pod has changed since it was read.
func (c *Client) AddEphemeralContainer(ctx context.Context, pod *corev1.Pod, container corev1.EphemeralContainer) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": pod.ResourceVersion},
		"spec":     map[string]any{"ephemeralContainers": []corev1.EphemeralContainer{container}},
	})
	if err != nil {
		return err
	}
	request := c.core.Patch(types.StrategicMergePatchType).Namespace(pod.Namespace).Resource("pods").Name(pod.Name)
	return call(ctx, request.SubResource("ephemeralcontainers").Body(patch), expected{kind: "Pod", name: pod.Name}, nil)
}

// Exec sends one handshake to a pod's exec endpoint. After 101 Switching Protocols the body is the
// connection, and outlives ctx. Any other body was read already, up to a bound.
func (c *Client) Exec(ctx context.Context, namespace, pod string, query url.Values, method string, header http.Header) (*http.Response, error) {
	endpoint := c.core.Verb(method).Namespace(namespace).Resource("pods").Name(pod).SubResource("exec")
	if err := endpoint.Error(); err != nil {
		return nil, err
	}
	address := endpoint.URL()
	address.RawQuery = query.Encode()
	ctx, cancel := withCallTimeout(ctx)
	defer cancel()
	response, err := c.transport.RoundTrip((&http.Request{Method: method, URL: address, Header: header}).WithContext(ctx))
	if err != nil || response.StatusCode == http.StatusSwitchingProtocols {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // the status code is the answer; this only words it
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
