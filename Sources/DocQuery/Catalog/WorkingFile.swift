/// A file, a reply or a stream as the open transaction sees it.
final class WorkingFile {
    /// What messages call it.
    let name: String
    /// Nil for what does not lie in a file that could be saved.
    let version: FileVersion?
    /// Whether a statement has read it, and not merely opened it in case.
    var isUsed: Bool = false
    /// Whether the transaction makes the file, or removes it.
    var existsAfterwards: Bool?
    /// An export or a download, which `undo` leaves alone.
    var isProduct: Bool = false

    private let stream: (any ByteSource)?
    let isLines: Bool
    private let isStrict: Bool
    private let monitor: Monitor
    private var encoding: TextEncoding = .utf8
    private var current: FileState?
    /// Whether a line that another program is still writing has been left out.
    private(set) var lacksLastLine: Bool = false
    private var mentions: [String: Bool] = [:]

    init(
        name: String, version: FileVersion?, stream: (any ByteSource)? = nil, isLines: Bool, isStrict: Bool,
        monitor: Monitor
    ) {
        self.name = name
        self.version = version
        self.stream = stream
        self.isLines = isLines
        self.isStrict = isStrict
        self.monitor = monitor
    }

    static func holdsLines(_ path: String) -> Bool {
        ["jsonl", "ndjson"].contains(Paths.suffix(of: path))
    }

    /// Whether other programs may be adding lines to it.
    static func isLog(_ path: String, isLines: Bool) -> Bool {
        isLines || Paths.suffix(of: path) == "log"
    }

    var isLog: Bool { version.map { Self.isLog($0.path, isLines: isLines) } ?? false }

    var isUTF8: Bool { if case .utf8 = encoding { true } else { false } }

    /// Whether all that the transaction does to it is to add documents at its end.
    var onlyAppends: Bool { existsAfterwards == nil && current?.onlyAppends == true }

    /// False if a word, given in lower case, is certainly not in the start of the file.
    func mayMention(_ word: String) throws -> Bool {
        guard !isDirty, Bytes(word).isASCII, !word.isEmpty else { return true }
        if let known = mentions[word] { return known }
        let raw = try raw()
        let text = try raw.bytes(0..<min(raw.count, RelationSurvey.wholeFileLimit))
        let isFound =
            text.prefix(4).contains(0)
            || [word, Inflection.capitalized(word), word.uppercased()].contains {
                text.firstOffset(of: Bytes($0)) != nil
            }
        mentions[word] = isFound
        return isFound
    }

    var exists: Bool { existsAfterwards ?? (version == nil || version?.file != nil) }
    var isDirty: Bool { existsAfterwards != nil || current?.edits != nil || current?.hasChanges == true }

    func raw() throws -> any ByteSource {
        try stream ?? version?.raw(monitor: monitor) ?? MemorySource(.empty)
    }

    func state() throws -> FileState {
        isUsed = true
        if let current { return current }
        let raw = try raw()
        encoding = try TextEncoding(of: raw, name: name, isStrict: isStrict)
        var text = try encoding.decode(raw, name: name, monitor: monitor)
        if isLog, isUTF8, let version, raw.count > 0, try raw.bytes(raw.count - 1..<raw.count)[0] != .lineFeed,
            version.isLive,
            let line = try LastLine(of: raw), line.isIncomplete
        {
            (text, lacksLastLine) = (SplicedSource(raw, without: line.start..<raw.count), true)
        }
        let state = makeState(text)
        current = state
        return state
    }

    private func makeState(_ source: any ByteSource) -> FileState {
        FileState(
            text: JSONText(name: name, source: source, isStrict: isStrict), edits: nil, isLines: isLines,
            monitor: monitor)
    }

    /// Call before changing a table. One that was read from the flattened state makes that the current one.
    func prepareToChange(_ table: Table) throws -> Table.Reversal? {
        let state = try state()
        defer { state.flattened = nil }
        if state.owns(table) { return { state.flattened = nil } }
        guard let flattened = state.flattened, flattened.owns(table) else {
            throw Diagnostic("one statement cannot change two overlapping parts of \(name)")
        }
        current = flattened
        return { self.current = state }
    }

    /// Gives the file another text, or with nil removes it. A product's bytes are saved as they are.
    func replace(isProduct: Bool = false, with text: (any ByteSource) throws -> SplicedSource?) throws -> Table.Reversal
    {
        if !isProduct { _ = try state() }
        let earlier = (current, existsAfterwards, self.isProduct, encoding)
        let state = isProduct ? makeState(try raw()) : try state()
        let original = state.edits?.original ?? state.text.source
        let edits = try text(original)
        current = state.replacingText(with: edits ?? SplicedSource(original: original, pieces: []))
        existsAfterwards = edits != nil
        self.isProduct = isProduct
        if isProduct { encoding = .utf8 }
        return { (self.current, self.existsAfterwards, self.isProduct, self.encoding) = earlier }
    }

    /// The edits to save; nil if the file would stay as it is.
    func pendingText() throws -> SplicedSource? {
        guard isDirty, let edits = try current?.flatten().edits else { return nil }
        return try exists == (version?.file != nil) && edits.equalsOriginal() ? nil : edits
    }

    /// The bytes for the disk.
    func encoded(_ text: SplicedSource) throws -> any ByteSource {
        try encoding.encode(text, monitor: monitor)
    }
}

extension SplicedSource {
    convenience init(replacing original: any ByteSource, with new: any ByteSource) {
        self.init(original: original, pieces: [Piece(source: new, range: 0..<new.count)])
    }
}
