package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// pageSize is kubectl's.
const pageSize = "500"

// list reads a list page by page. newRequest makes the request for each page. belongs, if set, must hold for each item.
func list[T any](
	ctx context.Context, kind string, newRequest func() *rest.Request, belongs func(T) bool,
) ([]T, metav1.ListMeta, error) {
	return listTrimmed(ctx, kind, newRequest, belongs, func(*T) {})
}

// listTrimmed is list for the objects of a whole cluster. trim drops what is not needed of each, so that only one page
// at a time is in memory in full.
func listTrimmed[T any](
	ctx context.Context, kind string, newRequest func() *rest.Request, belongs func(T) bool, trim func(*T),
) ([]T, metav1.ListMeta, error) {
	var items []T
	token := ""
	for {
		var page struct {
			Metadata metav1.ListMeta
			Items    []T
		}
		want := expected{kind: kind + "List", isValid: func() bool {
			return belongs == nil || !slices.ContainsFunc(page.Items, func(item T) bool { return !belongs(item) })
		}}
		request := newRequest().Param("limit", pageSize)
		if token != "" {
			request.Param("continue", token)
		}
		err := call(ctx, request, want, &page)
		for i := range page.Items {
			trim(&page.Items[i])
		}
		status, _ := StatusOf(err)
		switch {
		case status.Code == http.StatusGone:
			// Without its status the error counts as transient, which it is: a new list can succeed.
			return nil, metav1.ListMeta{}, fmt.Errorf("the list expired between two of its pages: %s", status.Message)
		case err != nil:
			return nil, metav1.ListMeta{}, err
		case page.Metadata.Continue == "":
			return append(items, page.Items...), page.Metadata, nil
		case page.Metadata.Continue == token:
			// An operator's cache gives the whole list each time, with a constant token.
			return page.Items, page.Metadata, nil
		}
		items = append(items, page.Items...)
		token = page.Metadata.Continue
	}
}

func listPods(
	ctx context.Context, newRequest func() *rest.Request, belongs func(corev1.Pod) bool,
) (*corev1.PodList, error) {
	pods, meta, err := list(ctx, "Pod", newRequest, belongs)
	return &corev1.PodList{ListMeta: meta, Items: pods}, err
}
