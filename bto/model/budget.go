package model

import "errors"

// ErrBudget is wrapped by the error for a call that a budget did not allow.
var ErrBudget = errors.New("budget reached")
