import DocCore
import DocPlan

/// A file, a reply or a stream as the open transaction sees it.
package final class WorkingFile {
    /// What messages call it.
    package let name: String
    /// Nil for what does not lie in a file that could be saved.
    package let version: FileVersion?
    /// Whether a statement has read it, and not merely opened it in case.
    package var isUsed: Bool = false
    /// Whether the transaction makes the file, or removes it.
    package var existsAfterwards: Bool?
    /// An export or a download, which `undo` leaves alone.
    package var isProduct: Bool = false

    private let stream: (any ByteContent)?
    package let format: FileFormat
    package let options: SessionOptions
    /// Gets the step that takes back each change.
    package var onChange: (FileTable.Reversal?) -> Void = { _ in }
    private let monitor: Monitor
    private(set) var codec: any Codec = TextEncoding.utf8
    private var current: FileState?
    /// Whether a line that another program is still writing has been left out.
    private(set) var lacksLastLine: Bool = false
    private var mentions: [String: Bool] = [:]

    package init(
        name: String, version: FileVersion?, stream: (any ByteContent)? = nil, format: FileFormat,
        options: SessionOptions, monitor: Monitor
    ) {
        self.name = name
        self.version = version
        self.stream = stream
        self.format = format
        self.options = options
        self.monitor = monitor
    }

    /// Whether other programs may be adding lines to it.
    static func isLog(_ path: String, format: FileFormat) -> Bool {
        format.holdsLines || Paths.suffix(of: path) == "log"
    }

    /// The same, where its lines can be found without decoding it.
    var isPlainLog: Bool { version.map { Self.isLog($0.path, format: format) } == true && codec.isIdentity }

    /// Whether all that the transaction does to it is to add documents at its end.
    var onlyAppends: Bool { existsAfterwards == nil && current?.onlyAppends == true }

    /// False if a word, given in lower case, is certainly not in the start of the file.
    package func mayMention(_ word: String) throws -> Bool {
        guard !isDirty, Bytes(word).isASCII, !word.isEmpty else { return true }
        if let known = mentions[word] { return known }
        let raw = try raw()
        let text = try raw.bytes(0..<min(raw.count, Sampling.wholeFileLimit))
        let isFound =
            text.prefix(4).contains(0)
            || [word, Inflection.capitalized(word), word.uppercased()].contains {
                text.firstOffset(of: Bytes($0)) != nil
            }
        mentions[word] = isFound
        return isFound
    }

    package var exists: Bool { existsAfterwards ?? (version == nil || version?.file != nil) }
    package var isDirty: Bool { existsAfterwards != nil || current?.edits != nil || current?.hasChanges == true }

    package func raw() throws -> any ByteContent {
        try stream ?? version?.raw(monitor: monitor) ?? MemoryContent(.empty)
    }

    package func state() throws -> FileState {
        isUsed = true
        if let current { return current }
        let raw = try raw()
        codec = try format.reader?.codec(raw, name, options.isStrict) ?? codec
        var text = try codec.decode(raw, name: name, monitor: monitor)
        if isPlainLog, let version, raw.count > 0, try raw.bytes(raw.count - 1..<raw.count)[0] != .lineFeed,
            version.isLive,
            let line = try LastLine(of: raw), line.isIncomplete
        {
            (text, lacksLastLine) = (SplicedContent(raw, without: line.start..<raw.count), true)
        }
        let state = makeState(text)
        current = state
        return state
    }

    private func makeState(_ source: any ByteContent) -> FileState {
        FileState(
            text: JSONText(name: name, content: source, isStrict: options.isStrict), edits: nil,
            isLines: format.holdsLines,
            monitor: monitor)
    }

    /// Call before changing a table. One that was read from the flattened state makes that the current one.
    func prepareToChange(_ table: FileTable) throws -> FileTable.Reversal? {
        let state = try state()
        defer { state.flattened = nil }
        if state.touch(table) { return { state.flattened = nil } }
        guard let flattened = state.flattened, flattened.touch(table) else {
            throw Diagnostic("one statement cannot change two overlapping parts of \(name)")
        }
        current = flattened
        return { self.current = state }
    }

    /// Makes edits straight in the text of the table that has been prepared for a change, which is out of date then.
    package func apply(_ log: SpliceLog) throws -> FileTable.Reversal {
        let earlier = try state()
        current = try earlier.flatten(adding: log)
        return { self.current = earlier }
    }

    /// Gives the file these bytes. A product's are saved as they are.
    package func replace(with content: any ByteContent, isProduct: Bool = false) throws {
        try replace(isProduct: isProduct) { SplicedContent(replacing: $0, with: content) }
    }

    /// Makes the file, with nothing in it but an empty collection at that path.
    package func create(path: [String], isKeyed: Bool) throws {
        let empty = path.reversed().reduce(isKeyed ? Value.object(Members()) : .list([])) {
            .object(Members([(Bytes($1), $0)]))
        }
        let text =
            try format.holdsLines ? .empty : Bytes(joining: [Formatter(Layout()).format(empty, depth: 0), Bytes("\n")])
        try replace(with: MemoryContent(text))
    }

    /// Takes back what a recorded commit did to it. False, with nothing done, if it has changed since.
    package func reverse(_ recorded: UndoRecord.File, of record: UndoRecord) throws -> Bool {
        let edited = try state().flatten().edits
        guard exists, try Digest.of(edited.map(encoded) ?? raw()) == recorded.digest else { return false }
        try replace { original in
            guard recorded.existed else { return nil }
            let reversed = try record.reverse(recorded, text: edited ?? original)
            return edited == nil ? reversed : SplicedContent(replacing: original, with: reversed)
        }
        return true
    }

    /// Gives the file another text, or with nil removes it.
    private func replace(isProduct: Bool = false, with text: (any ByteContent) throws -> SplicedContent?) throws {
        if !isProduct { _ = try state() }
        let earlier = (current, existsAfterwards, self.isProduct, codec)
        let state = isProduct ? makeState(try raw()) : try state()
        let original = state.edits?.original ?? state.text.content
        let edits = try text(original)
        current = state.replacingText(with: edits ?? SplicedContent(original: original, pieces: []))
        existsAfterwards = edits != nil
        self.isProduct = isProduct
        if isProduct { codec = TextEncoding.utf8 }
        onChange { (self.current, self.existsAfterwards, self.isProduct, self.codec) = earlier }
    }

    /// The edits to save; nil if the file would stay as it is.
    func pendingText() throws -> SplicedContent? {
        guard isDirty, let edits = try current?.flatten().edits else { return nil }
        return try exists == (version?.file != nil) && edits.equalsOriginal() ? nil : edits
    }

    /// The bytes for the disk.
    func encoded(_ text: SplicedContent) throws -> any ByteContent {
        try codec.encode(text, monitor: monitor)
    }
}

extension SplicedContent {
    convenience init(replacing original: any ByteContent, with new: any ByteContent) {
        self.init(original: original, pieces: [Piece(source: new, range: 0..<new.count)])
    }
}
