package adapter

import (
	"github.com/agx-framework/agx/internal/protocol"
	"github.com/agx-framework/agx/internal/protocol/chat"
	"github.com/agx-framework/agx/internal/protocol/messages"
	"github.com/agx-framework/agx/internal/protocol/openaiapi"
	"github.com/agx-framework/agx/internal/protocol/responses"
)

// Any provider's base URL may lead to a gateway that has another vendor behind it.

// relayedErrors is where to look for an error that a codec's own table does not
// know, since a gateway passes on the errors of whichever API is behind it.
var relayedErrors = []*protocol.ErrorTable{&openaiapi.Errors, &messages.Errors, &responses.Errors, &chat.Errors}

// PublicQuery names the parameters of a base URL that gateways such as Azure's need, and that are no secret.
var PublicQuery = []string{"api-version"}
