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
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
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
	return result, result.Error()
}

func call(ctx context.Context, request *rest.Request, into runtime.Object) error {
	result, err := send(ctx, request)
	if err != nil || into == nil {
		return err
	}
	return result.Into(into)
}

// StatusOf returns the API server's verdict in err, if it holds one.
func StatusOf(err error) (metav1.Status, bool) {
	if verdict, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return verdict.Status(), true
	}
	return metav1.Status{}, false
}

// Finished reports whether all of a pod's containers have ended for good.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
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

// Node reads a node.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	node := &corev1.Node{}
	return node, call(ctx, c.core.Get().Resource("nodes").Name(name), node)
}

// SetUnschedulable cordons or uncordons a node.
func (c *Client) SetUnschedulable(ctx context.Context, node string, unschedulable bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable)
	return call(ctx, c.core.Patch(types.MergePatchType).Resource("nodes").Name(node).Body(patch), nil)
}

func (c *Client) podsOn(node string) *rest.Request {
	return c.core.Get().Resource("pods").Param("fieldSelector", fields.OneTermEqualSelector("spec.nodeName", node).String())
}

// PodsOn lists a node's pods that match a label selector, which may be empty.
func (c *Client) PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error) {
	list := &corev1.PodList{}
	return list, call(ctx, c.podsOn(node).Param("labelSelector", selector), list)
}

// WatchPodsOn passes changes to a node's pods after resourceVersion to handle. It returns after half a
// minute at most, because a watch on a dead link looks like a quiet one.
func (c *Client) WatchPodsOn(ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	events, err := c.podsOn(node).Param("watch", "true").Param("resourceVersion", resourceVersion).MaxRetries(0).Watch(ctx)
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok && ctx.Err() == nil {
			return apierrors.FromObject(event.Object)
		}
		if ok {
			handle(event.Type, pod)
		}
	}
	return nil
}

// Evict asks for a pod's eviction. A nil grace leaves the pod's own.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: removal(pod, grace)}
	return call(ctx, c.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction), nil)
}

// Delete removes a pod without regard for disruption budgets.
func (c *Client) Delete(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	return call(ctx, c.core.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(removal(pod, grace)), nil)
}

// A StatefulSet reuses pod names, so without the UID a retry could remove the successor from another node.
func removal(pod *corev1.Pod, grace *int64) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{GracePeriodSeconds: grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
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
