package kube

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// UnauthorizedError is a 401, with the credential that was refused. Any call and any handshake can return it.
type UnauthorizedError struct {
	Server     string
	Credential Credential
	// HasExpired compares the credential's expiry with this host's clock.
	HasExpired bool
	// Detail is what the server has said besides "Unauthorized". The API server says nothing more, but a gateway may.
	Detail string
	Err    error
}

func (e *UnauthorizedError) Error() string {
	return fmt.Sprintf("401 Unauthorized: %s refused the credential (%s)", e.Server, e.Credential.logName())
}

func (e *UnauthorizedError) Unwrap() error { return e.Err }

// unauthorizedChecker turns a 401 into an UnauthorizedError. It is above all retries, so that the 401 is final.
type unauthorizedChecker struct {
	next       http.RoundTripper
	server     string
	credential Credential
}

func (c unauthorizedChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // only the status code must be complete
	refusal := responseError(request.URL.Path, response.StatusCode, body)

	credential := c.credential
	// Only the request as it was sent has the token of a plugin, or the latest one of a file.
	token, hasToken := strings.CutPrefix(response.Request.Header.Get("Authorization"), "Bearer ")
	if hasToken && credential.Kind != Certificate {
		credential = credential.withClaimsOf(token)
	}
	return nil, &UnauthorizedError{
		Server:     c.server,
		Credential: credential,
		HasExpired: !credential.Expiry.IsZero() && credential.Expiry.Before(time.Now()),
		Detail:     withoutUnauthorized(refusal.Error()),
		Err:        refusal,
	}
}

func withoutUnauthorized(message string) string {
	detail := strings.TrimPrefix(strings.TrimPrefix(message, "401 Unauthorized"), ": ")
	if detail == "Unauthorized" {
		return ""
	}
	return detail
}
