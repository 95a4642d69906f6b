package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// send turns off client-go's hidden retries, which would sit on a budget's 429 for 100 s.
func send(ctx context.Context, request *rest.Request) (rest.Result, error) {
	ctx, cancel := withCallTimeout(ctx)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	if ctx.Err() != nil && errors.Is(result.Error(), ctx.Err()) { // that does not say why
		return result, context.Cause(ctx)
	}
	return result, result.Error()
}

func call(ctx context.Context, request *rest.Request, into runtime.Object) error {
	result, err := send(ctx, request)
	if err != nil || into == nil {
		return err
	}
	return result.Into(into)
}

// callJSON decodes into a shape of our own. Those keep whole API groups out of the executables.
func callJSON(ctx context.Context, request *rest.Request, into any) error {
	result, err := send(ctx, request)
	if err != nil {
		return err
	}
	body, _ := result.Raw() // its error is the same
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("the answer for %s is not that object: %w", request.URL().Path, err)
	}
	return nil
}

// follow ends after half a minute, because a watch on a dead link looks like a quiet one.
func follow[T runtime.Object](ctx context.Context, request *rest.Request, handle func(watch.EventType, T)) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	events, err := request.Param("watch", "true").MaxRetries(0).Watch(ctx)
	if err != nil {
		return err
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

// StatusOf returns the API server's verdict in err, if it holds one.
func StatusOf(err error) (metav1.Status, bool) {
	if verdict, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return verdict.Status(), true
	}
	return metav1.Status{}, false
}

// MayPass tells an error that is worth another try from a verdict.
func MayPass(err error) bool {
	status, answered := StatusOf(err)
	return !answered || status.Code == http.StatusTooManyRequests || (status.Code >= http.StatusInternalServerError && status.Code != http.StatusNotImplemented)
}

// Pod reads a pod.
func (c *Client) Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	pod := &corev1.Pod{}
	return pod, call(ctx, c.core.Get().Namespace(namespace).Resource("pods").Name(name), pod)
}

// PodsMatching lists a namespace's pods by a label selector.
func (c *Client) PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error) {
	list := &corev1.PodList{}
	return list, call(ctx, c.core.Get().Namespace(namespace).Resource("pods").Param("labelSelector", selector), list)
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
	return call(ctx, request.SubResource("ephemeralcontainers").Body(patch), nil)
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
