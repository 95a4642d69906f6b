// Package state makes the decisions of a drain: events in, decisions out. It does no I/O and reads no clock.
//
// A [Tracker] follows the pods of one node. Its methods named On... take the events: what a watch, a list or a
// request has shown, and when. The other methods decide which requests are due, whether the drain is done, and why
// a pod remains. The functions outside the Tracker, such as [Classify] and [CheckBudgets], need only API objects.
package state
