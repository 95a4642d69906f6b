package kube

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// call makes one request, and accepts only the expected response. into may be nil. It turns off client-go's hidden
// retries, which would sit on a budget's 429 for 100 s.
func call(ctx context.Context, request *rest.Request, want expected, into any) error {
	ctx, cancel := withCallTimeout(ctx)
	defer cancel()
	body, err := request.MaxRetries(0).Do(ctx).Raw()
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return context.Cause(ctx) // unlike err, it says why
	}
	if err != nil {
		return withoutQuery(err)
	}
	return want.decode(request.URL().Path, body, into)
}

// withoutQuery shortens the URL that net/http adds to an error. An error that the server has sent needs no URL at all.
func withoutQuery(err error) error {
	urlErr, ok := errors.AsType[*url.Error](err)
	if !ok {
		return err
	}
	if _, hasStatus := StatusOf(err); hasStatus || isUnexpectedResponse(err) {
		return urlErr.Err
	}
	urlErr.URL, _, _ = strings.Cut(urlErr.URL, "?")
	return urlErr
}

// watchTimeout ends each watch, because a watch on a dead link looks like a quiet one.
const watchTimeout = 30 * time.Second

// runWatch passes a watch's events to handle, until the watch ends.
func runWatch[T runtime.Object](ctx context.Context, request *rest.Request, handle func(watch.EventType, T)) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	events, err := request.Param("watch", "true").MaxRetries(0).Watch(ctx)
	if err != nil {
		return withoutQuery(err)
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, ok := event.Object.(T)
		if ok {
			handle(event.Type, object)
		} else if ctx.Err() == nil {
			return apierrors.FromObject(event.Object)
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
