import DocBase
import DocCore
import DocSource

/// A file, a reply or a stream as the open transaction sees it.
///
/// Its *stored text* is its bytes, or for UTF-16 their characters. Commits, diffs and undo records are edits of that.
/// Tables lie in its JSON, which for a plain file is the very same text, and otherwise a translation.
package final class WorkingFile {
    /// Where bytes come from that lie in no file that could be saved.
    package enum Stream {
        case whole(any ByteContent)
        case pipe(PipeInput)
    }

    /// All that `create`, `undo` and `export` replace.
    private struct Content {
        var encoding: TextEncoding = .utf8
        var original: (any ByteContent)?
        /// The stored text as they have left it.
        var rewritten: SplicedContent?
        var translated: TranslatedText?
        var state: FileState?
        /// The inner nil where its documents cannot be streamed.
        var streamed: StreamedTable??
        var existsAfterwards: Bool?
        var isProduct: Bool = false
        /// Set where edits have gone straight into the stored text: what there is to say of it before them, and of them.
        var said: (remarks: [Diagnostic], warnings: [Diagnostic])?
    }

    /// A smaller archive is unpacked at once.
    private static let leastStreamedArchive: Int = 64 << 10

    /// What messages call it.
    package let name: String
    /// Nil for what does not lie in a file that could be saved.
    package let version: FileVersion?
    /// Whether a statement has read it, and not merely opened it in case.
    package var isUsed: Bool = false
    /// Whether it has to stay open until the transaction ends.
    var isHeld: Bool = false
    package let reading: Reading
    package let format: FileFormat
    package let compression: Compression?
    package let options: SessionOptions
    /// Gets the step that takes back each change.
    package var onChange: (FileTable.Reversal?) -> Void = { _ in }
    /// Whether a line that another program is still writing has been left out.
    private(set) var lacksLastLine: Bool = false
    /// Whether it shows a file that the transaction has open with another reading.
    package private(set) var isView: Bool = false
    /// Whether it takes writes though it is no file, as piped input does.
    package var isEditableCopy: Bool = false
    /// The lines of the text that the latest `line()` was about.
    var lineIndex: LineIndex?
    /// Those of the latest scans of a stream.
    private var lineFilters: [LineFilter] = []
    private let stream: Stream?
    private let monitor: Monitor
    private var content: Content = Content()
    private var mentions: [String: Bool] = [:]
    private var carriedBack: (from: SplicedContent, text: SplicedContent, warnings: [Diagnostic])?
    private var views: [Reading: WorkingFile] = [:]

    package init(
        name: String, version: FileVersion?, stream: Stream? = nil, reading: Reading, options: SessionOptions,
        monitor: Monitor
    ) {
        self.name = name
        self.version = version
        self.stream = stream
        self.reading = reading
        self.options = options
        self.monitor = monitor
        let ending = reading.ending
        (format, compression) = (ending.format ?? .json, ending.compression)
    }

    /// Whether the transaction makes the file, or removes it.
    package var existsAfterwards: Bool? { content.existsAfterwards }
    /// An export or a download, which `undo` leaves alone.
    package var isProduct: Bool { content.isProduct }
    var encoding: TextEncoding { content.encoding }
    package var exists: Bool { existsAfterwards ?? (version == nil || version?.file != nil) }
    package var isDirty: Bool {
        existsAfterwards != nil || content.said != nil || content.state?.edits != nil
            || content.state?.hasChanges == true
    }
    /// Whether its stored text is JSON.
    package var isPlain: Bool {
        !format.isTranslated && compression == nil && reading.encoding == nil && !reading.isLenient
    }
    package var remarks: [Diagnostic] {
        content.said?.remarks ?? content.translated?.remarks ?? lineFilters.max { $0.skipped.count < $1.skipped.count }?
            .remarks(on: name) ?? []
    }

    /// Whether other programs may be adding lines to it.
    static func isLog(_ path: String, reading: Reading) -> Bool {
        reading.format == FileFormat.jsonLines.name || Paths.suffix(of: path) == "log"
    }

    /// The same, where its lines can be found without decoding it.
    var isPlainLog: Bool {
        version.map { Self.isLog($0.path, reading: reading) } == true && encoding.isIdentity && isPlain
    }

    /// Whether all that the transaction does to it is to add documents at its end.
    var onlyAppends: Bool { existsAfterwards == nil && content.state?.onlyAppends == true }

    // MARK: Reading

    /// Whether it serves for that reading too.
    func suits(_ other: Reading) -> Bool {
        other == reading
            || (isPlain && other.encoding == nil && !other.isLenient && other.ending.compression == nil
                && other.ending.format?.isTranslated != true)
    }

    /// The same bytes, with the transaction's changes, read another way. It takes no writes.
    package func view(as other: Reading) throws -> WorkingFile {
        if !isDirty, let known = views[other] { return known }
        let bytes = try editedBytes()
        let view = WorkingFile(
            name: name, version: nil, stream: .whole(bytes), reading: other, options: options, monitor: monitor)
        view.isView = true
        if !isDirty { views[other] = view }
        return view
    }

    /// False if a word, given in lower case, is certainly not in the start of the file.
    package func mayMention(_ word: String) throws -> Bool {
        guard !isDirty, compression == nil, Bytes(word).isASCII, !word.isEmpty else { return true }
        if let known = mentions[word] { return known }
        let raw = try raw()
        let isFound =
            try raw.bytes(0..<min(raw.count, 4)).contains(0)
            || raw.mayHold(word: Bytes(word), in: 0..<min(raw.count, Sampling.wholeFileLimit))
        mentions[word] = isFound
        return isFound
    }

    /// All its bytes, if there are only a few. It waits for no pipe that has given a document.
    func shortText() throws -> Bytes? {
        if case .pipe(let pipe) = stream, pipe.receivedCount > 4 { return nil }
        let raw = try raw()
        return raw.count <= 64 ? try raw.bytes(0..<raw.count) : nil
    }

    /// For a pipe, this waits for its end.
    package func raw() throws -> any ByteContent {
        switch stream {
        case .whole(let bytes): bytes
        case .pipe(let pipe): try pipe.all()
        case nil: try version?.raw(monitor: monitor) ?? MemoryContent(.empty)
        }
    }

    private func source(_ text: any ByteContent) -> SourceText {
        SourceText(content: text, name: name, reading: reading, options: options, monitor: monitor)
    }

    /// The stored text as it was when the transaction began.
    private func originalText() throws -> any ByteContent {
        isUsed = true
        if let original = content.original { return original }
        let raw = try raw()
        if compression == nil { content.encoding = try TextEncoding(of: raw, as: source(raw), format: format) }
        var text = try encoding.decode(raw, name: name, monitor: monitor)
        if isPlainLog, let version, raw.count > 0, try raw.bytes(raw.count - 1..<raw.count)[0] != .lineFeed,
            version.isLive,
            let line = try LastLine(of: raw), line.isIncomplete
        {
            (text, lacksLastLine) = (SplicedContent(raw, without: line.start..<raw.count), true)
        }
        content.original = text
        return text
    }

    /// Nil for a plain file.
    func translated() throws -> TranslatedText? {
        guard !isPlain, content.translated == nil else { return content.translated }
        let stored = try content.rewritten ?? originalText()
        content.translated = try TranslatedText(
            source(stored), format: format, compression: compression, isUnicode: !encoding.isIdentity)
        return content.translated
    }

    package func state() throws -> FileState {
        isUsed = true
        if let state = content.state { return state }
        let translated = try translated()
        let text = JSONText(
            name: name, content: try translated?.json() ?? content.rewritten ?? originalText(),
            isStrict: options.isStrict && !format.hasCells)
        let state = FileState(
            text: text, edits: isPlain ? content.rewritten : nil, isLines: translated?.holdsLines ?? format.holdsLines,
            monitor: monitor)
        content.state = state
        return state
    }

    /// Its documents, where they can be read without making their JSON text first.
    package func streamedTable() throws -> StreamedTable? {
        isUsed = true
        guard content.state?.edits == nil, content.state?.hasChanges != true else { return nil }
        if let known = content.streamed { return known }
        let documents: (any DocumentStream)? =
            if format.hasCells { try translated()?.formatLayer?.documents } else { try lineStream() }
        let table = documents.map { documents in
            StreamedTable(documents, monitor: monitor) { [weak self, name] in
                guard let table = try self?.state().table(at: [], keying: .never) else {
                    throw Diagnostic.changedWhileReading(name)
                }
                return table
            }
        }
        content.streamed = .some(table)
        return table
    }

    private func lineStream() throws -> LineStream? {
        let mode: LineFilter.Mode? =
            reading.isLenient ? .keepsJSON : format.name == FileFormat.lines.name ? .quotes : nil
        guard !format.isTranslated || mode != nil, reading.encoding == nil, !options.isStrict, content.rewritten == nil,
            content.state == nil
        else { return nil }
        func lines(size: @escaping () -> Int, of open: @escaping () throws -> any ByteStream) throws -> LineStream? {
            try LineStream(name: name, holdsLines: format.holdsLines || mode != nil, monitor: monitor, size: size) {
                [weak self] in
                guard let mode, case let filter = LineFilter(try open(), mode: mode) else { return try open() }
                self?.noteScan(by: filter)
                return filter
            }
        }
        if case .pipe(let pipe) = stream, compression == nil {
            return try lines(size: { pipe.receivedCount }, of: pipe.makeStream)
        }
        guard let compression, case let raw = try raw(),
            raw.count >= Self.leastStreamedArchive || monitor.tuning.split != nil
        else { return nil }
        let size = { raw.count }
        return try lines(size: size) { [name, monitor] in
            try compression.expanding(raw, name: name, monitor: monitor)
        }
    }

    private func noteScan(by filter: LineFilter) {
        lineFilters = lineFilters.sorted { $0.skipped.count > $1.skipped.count }.prefix(1) + [filter]
    }

    // MARK: Changing

    /// Call before changing a table. One that was read from the flattened state makes that the current one.
    func prepareToChange(_ table: FileTable) throws -> FileTable.Reversal? {
        let state = try state()
        defer { state.flattened = nil }
        if state.touch(table) { return { state.flattened = nil } }
        guard let flattened = state.flattened, flattened.touch(table) else {
            throw Diagnostic("one statement cannot change two overlapping parts of \(name)")
        }
        content.state = flattened
        return { self.content.state = state }
    }

    /// Makes edits straight in the text of the table that has been prepared for a change, which is out of date then.
    package func apply(_ log: SpliceLog) throws -> FileTable.Reversal {
        let earlier = try state()
        content.state = try earlier.flatten(adding: log)
        return { self.content.state = earlier }
    }

    /// Gives the file this stored text. A product's bytes are saved as they are.
    package func replace(with text: any ByteContent, isProduct: Bool = false) throws {
        try replace(isProduct: isProduct) { SplicedContent(replacing: $0, with: text) }
    }

    /// For a file with no changes yet: makes edits in the text that its format has read, which is read afresh from then on.
    func rewrite(by check: EditCheck) throws {
        let (original, own) = (try originalText(), try check.warnings())
        guard check.edited.original !== original else { return try adopt(check.edited, warnings: own) }
        guard let translated = try translated() else { return }
        let (text, warnings) = try translated.carryBack(
            formatEdits: (check.splices, own), to: SplicedContent(unchanged: original))
        try adopt(text, warnings: warnings)
    }

    /// Has it read as it would once saved. That may differ from its edited JSON, as in a column's type or an alias's value.
    /// Returns false if it did so already.
    func readAfresh() throws -> Bool {
        guard !isPlain, let text = try editedText(), text !== content.rewritten else { return false }
        try adopt(text, warnings: warnings(on: text))
        return true
    }

    private func adopt(_ text: SplicedContent, warnings: [Diagnostic]) throws {
        let earlier = content
        content = Content(
            encoding: encoding, original: try originalText(), rewritten: text, existsAfterwards: existsAfterwards,
            said: (remarks, warnings))
        onChange { self.content = earlier }
    }

    func flatten() throws {
        guard !isProduct, let text = try editedText(), text !== content.rewritten else { return }
        try replace(with: MemoryContent(text.bytes(0..<text.count)))
    }

    /// Makes the file, with nothing in it but an empty collection at that path.
    package func create(path: [String], isKeyed: Bool) throws {
        try requireWritable(as: name, isInTransaction: false)
        let empty = path.reversed().reduce(isKeyed ? Value.object(Members()) : .list([])) {
            .object(Members([(Bytes($1), $0)]))
        }
        try replace(with: MemoryContent(format.text(of: empty, forFile: name)))
    }

    /// Takes back what a recorded commit did to it. False, with nothing done, if it has changed since.
    package func reverse(_ recorded: UndoRecord.File, of record: UndoRecord) throws -> Bool {
        let edited = try editedText()
        guard exists, try Digest.of(edited.map(encoded) ?? raw()) == recorded.digest else { return false }
        try replace { original in
            guard recorded.existed else { return nil }
            let reversed = try record.reverse(recorded, text: edited ?? original)
            return edited == nil ? reversed : SplicedContent(replacing: original, with: reversed)
        }
        return true
    }

    /// Gives the file another stored text, or with nil removes it.
    private func replace(isProduct: Bool = false, with text: (any ByteContent) throws -> SplicedContent?) throws {
        let original = isProduct ? try raw() : try originalText()
        let (earlier, edits) = (content, try text(original))
        content = Content(
            encoding: isProduct ? .utf8 : encoding, original: original,
            rewritten: edits ?? SplicedContent(original: original, pieces: []),
            existsAfterwards: edits != nil, isProduct: isProduct)
        onChange { self.content = earlier }
    }

    /// The stored text with all the changes; nil if there are none.
    private func editedText() throws -> SplicedContent? {
        guard let edits = try content.state?.flatten().edits else { return content.rewritten }
        guard let translated = content.translated else { return edits }
        if carriedBack?.from !== edits {
            let (text, warnings) = try translated.carryBack(
                edits, to: content.rewritten ?? SplicedContent(unchanged: originalText()))
            carriedBack = (edits, text, warnings)
        }
        return carriedBack?.text
    }

    /// The edits to save; nil if the file would stay as it is.
    package func pendingText() throws -> SplicedContent? {
        guard isDirty, let edits = try editedText() else { return nil }
        return try exists == (version == nil || version?.file != nil) && edits.equalsOriginal() ? nil : edits
    }

    /// What there is to say of saving that text.
    package func warnings(on text: SplicedContent) -> [Diagnostic] {
        (content.said?.warnings ?? []) + (carriedBack?.text === text ? carriedBack?.warnings ?? [] : [])
    }

    /// All its bytes, with the changes.
    package func editedBytes() throws -> any ByteContent { try editedText().map(encoded) ?? raw() }

    /// The bytes for the disk.
    func encoded(_ text: SplicedContent) throws -> any ByteContent {
        try encoding.encode(text, monitor: monitor)
    }
}

extension SplicedContent {
    convenience init(replacing original: any ByteContent, with new: any ByteContent) {
        self.init(original: original, pieces: [Piece(source: new, range: 0..<new.count)])
    }
}
