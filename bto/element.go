package bto

// A Span is a range of a [Document]'s Text. [Document.Position] turns its
// Start into a line and column.
type Span struct{ Start, End int }

// ElementKind is the form of an [Element].
type ElementKind int

// The kinds of element.
const (
	Paragraph ElementKind = iota
	Heading
	Item // the first paragraph of a list item
	Row  // a row of a table
	Code
	HTML
)

// An Element is a piece of a document that holds text. Its span leaves out list
// markers, heading marks and code fences.
type Element struct {
	Span
	Kind ElementKind
	// Level is the level of a Heading, the number of a Row (the header is 0),
	// or else the number of lists around the element.
	Level int
	// Numbered marks an Item of a numbered list.
	Numbered bool
	// Quoted marks a element inside a block quote.
	Quoted bool
	// Fence is the opening line of fenced Code, or the zero Span.
	Fence Span
	// Unclosed marks fenced Code that has no closing fence.
	Unclosed bool
}

// A Section is a heading and what stands under it. Its span runs to the next
// heading of the same or a higher level.
type Section struct {
	Span
	Title string
	Level int
	// Elements stand between the heading and the next heading of any level.
	Elements []Element
}

// A Link is a link or an image. Its span is the destination as written.
type Link struct {
	Span
	// At is the offset of the link itself. For a link by reference, the
	// destination stands elsewhere.
	At int
	// Target is the destination with Markdown's escapes undone.
	Target string
}
