package shell

import (
	"cmp"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// maxPending is how many requests may be without a reply, whatever their Window.
const maxPending = 4096

// Sender sends one request. It returns when the payload has been consumed, and the window has room for the next.
type Sender func(Request) error

// Exchanges returns how many exchanges the session has made. Each is one round trip at least.
func (s *Session) Exchanges() int { return s.exchanges }

// Queue puts requests off until the next exchange, to save a round trip.
func (s *Session) Queue(requests ...Request) { s.queued = append(s.queued, requests...) }

// DropQueued forgets the requests that have not been sent.
func (s *Session) DropQueued() { s.queued = nil }

// Later queues requests, and returns a function that waits for their replies. The wait costs no round trip if
// another exchange has come between.
func (s *Session) Later(requests ...Request) (wait func() error) {
	s.Queue(requests...)
	queuedAt := s.exchanges
	return func() error {
		if len(requests) == 0 || s.exchanges != queuedAt {
			return nil
		}
		return s.Flush()
	}
}

// Flush sends the queued requests, if there are any.
func (s *Session) Flush() error {
	if len(s.queued) == 0 {
		return nil
	}
	return s.Exchange(func(Sender) error { return nil })
}

// Do sends the requests in one exchange. Without requests it does nothing.
func (s *Session) Do(requests ...Request) error {
	if len(requests) == 0 {
		return nil
	}
	return s.Exchange(func(send Sender) error { return sendEach(send, requests) })
}

// Exchange sends the queued requests and then those of produce, which runs on another goroutine. Meanwhile it reads
// the replies, and calls their handlers on this goroutine. Any error ends the session.
func (s *Session) Exchange(produce func(Sender) error) error {
	s.exchanges++
	queued := s.queued
	s.queued = nil

	pending := make(chan pendingRequest, maxPending)
	var sendErr error
	go func() {
		defer utilruntime.HandleCrash()
		defer close(pending)
		send := s.newSender(pending)
		sendErr = sendEach(send, queued)
		if sendErr == nil {
			sendErr = produce(send)
		}
		if sendErr != nil {
			s.cancel(sendErr)
		}
	}()
	receiveErr := s.receiveAll(pending)

	err := cmp.Or(receiveErr, sendErr)
	if err != nil {
		s.Abort(err)
	}
	return err
}

// pendingRequest is a request whose reply is awaited.
type pendingRequest struct {
	request  Request
	answered chan struct{}
}

func sendEach(send Sender, requests []Request) error {
	for _, request := range requests {
		if err := send(request); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) newSender(pending chan<- pendingRequest) Sender {
	var unanswered []chan struct{} // of the requests that have a window
	return func(request Request) error {
		// The reader must know of the request first: a reply that reports a failure comes while the payload is written.
		answered := make(chan struct{})
		pending <- pendingRequest{request: request.withoutData(), answered: answered}
		if err := request.write(s.requests, s.nonce, s.ReadsExactly()); err != nil {
			return err
		}

		window := request.Window
		if request.Payload != nil && !s.ReadsExactly() {
			window = 1 // head reads ahead, and would take a part of the next request.
		}
		if window <= 0 {
			return nil
		}
		unanswered = append(unanswered, answered)
		for len(unanswered) >= window {
			<-unanswered[0]
			unanswered = unanswered[1:]
		}
		return nil
	}
}

// receiveAll returns the first error. It still takes the requests after that, so that the sender is not blocked.
func (s *Session) receiveAll(pending <-chan pendingRequest) error {
	var err error
	for p := range pending {
		if err == nil {
			err = s.receive(p.request)
		}
		if err != nil {
			s.cancel(err)
		}
		close(p.answered)
	}
	return err
}

func (s *Session) receive(request Request) error {
	s.watchdog.start(stallTimeout + request.ExtraTimeout)
	defer s.watchdog.stop()
	return s.replies.readReply(request)
}
