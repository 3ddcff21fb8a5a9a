import DocBase
import DocCore
import DocSource

/// A text that is to be translated, with all that says how.
package struct SourceText {
    package var content: any ByteContent
    /// What messages call it.
    package let name: String
    package let reading: Reading
    package let options: SessionOptions
    package let monitor: Monitor

    /// For the places in messages.
    var located: JSONText { JSONText(name: name, content: content, isStrict: false) }

    package func with(_ content: any ByteContent) -> SourceText {
        var copy = self
        copy.content = content
        return copy
    }
}

/// Makes one text of another: JSON of a format, or UTF-8 of an encoding. It also carries edits back.
protocol Translation: AnyObject {
    /// The translation is one value on each line, and so a list even where it has only one.
    var holdsLines: Bool { get }
    /// Gives the documents without `text` being made; nil if it cannot.
    var documents: (any DocumentStream)? { get }
    /// Warnings and notes on what has been read so far.
    var remarks: [Diagnostic] { get }
    /// Why this text takes no edits, though others of its format do.
    var readOnlyReason: String? { get }

    func text() throws -> any ByteContent
    /// Each line of `text` is that line of the source.
    var keepsLines: Bool { get }
    /// Otherwise, the source's line for what starts at an offset of `text`, in the document with that ordinal.
    func line(at offset: Int, inDocument ordinal: Int) throws -> Int?
    /// Throws unless the format can hold that document.
    func requireStorable(_ document: Bytes) throws
    /// Says that documents have been moved, or replaced by others that may stem from them.
    func noteReplacement()
    /// Says that these values are meant to stay, whatever else changes. Returns the step that takes that back.
    func noteRestated(_ values: RestatedValues) -> (() -> Void)?
    /// The edits of the source that give it the meaning of an edited `text`, and change nothing else.
    func sourceEdits(for edited: SplicedContent) throws -> (splices: SpliceLog, warnings: [Diagnostic])
}

extension Translation {
    var holdsLines: Bool { false }
    var documents: (any DocumentStream)? { nil }
    var remarks: [Diagnostic] { [] }
    var readOnlyReason: String? { nil }

    var keepsLines: Bool { false }

    func line(at offset: Int, inDocument ordinal: Int) throws -> Int? { nil }
    func requireStorable(_ document: Bytes) throws {}
    func noteReplacement() {}
    func noteRestated(_ values: RestatedValues) -> (() -> Void)? { nil }
}
