import DocBase
import DocCore
import DocSource

/// A file and the text that it is about to get.
package struct PendingFile {
    /// Lines are appended from memory, so more than this replaces the file.
    private static let appendLimit: Int = 512 << 20

    package let file: WorkingFile
    package let version: FileVersion
    package let text: SplicedContent

    var hasOtherLinks: Bool { FileStatus(path: version.path)?.linkCount ?? 1 > 1 }

    /// Nil if the file has to be replaced. `isAsEdited`: the file becomes exactly `text`, unless it grows first.
    fileprivate func appendix(monitor: Monitor) throws -> (lines: LogAppend, isAsEdited: Bool)? {
        let old = text.original
        guard file.isPlainLog, file.onlyAppends, !hasOtherLinks, text.count - old.count <= Self.appendLimit,
            case let differences = text.differences, let start = differences.first?.old.lowerBound
        else { return nil }
        guard file.lacksLastLine || version.isLive else {
            // New lines go before blank ones at the end, which takes a new file.
            guard try text.bytes(start..<old.count) == old.bytes(start..<old.count) else { return nil }
            return (
                LogAppend(path: version.path, bytes: try text.bytes(old.count..<text.count), offset: old.count), true
            )
        }
        if let writer = version.otherWriter, !writer.isAppending { throw writer.refusal(of: file.name, isInsert: true) }
        let added = try Bytes(joining: differences.map { try text.bytes($0.new) })
        let first = added.firstIndex { !$0.isWhitespace } ?? 0
        let lines = added.slice(first..<(added.lastIndex { !$0.isWhitespace } ?? first) + 1)
        let lineBreak = Bytes(added.contains(.carriageReturn) ? "\r\n" : "\n")
        let (size, openLine) = try LogAppend.waitForLineEnd(of: version, monitor: monitor)
        let bytes = try Bytes(joining: [openLine == nil ? .empty : lineBreak, lines, lineBreak])
        return (LogAppend(path: version.path, bytes: bytes, offset: size), false)
    }

    /// An editor or a script has a file open only for a moment, so that is waited out.
    fileprivate func requireNoOtherWriter(monitor: Monitor) throws {
        let deadline = Clock.seconds + 0.25
        while let writer = version.otherWriter {
            guard Clock.seconds < deadline else { throw writer.refusal(of: file.name, isInsert: false) }
            try monitor.sleep(seconds: 0.02)
        }
    }
}

/// One save of the workspace's pending files, with its record for `undo`.
private final class Save {
    private let workspace: Workspace
    private let pending: [PendingFile]
    /// The files that were only read, where a change to those is a conflict too.
    private let reads: [FileVersion]
    private let checksReads: Bool
    private var appendices: [(lines: LogAppend, isAsEdited: Bool)?] = []
    private(set) var warnings: [Diagnostic] = []
    /// The pending undo record, or why there is none.
    private var undo: Result<String, any Error>?
    private var digests: [String?] = []
    private var gap: String?

    private var history: UndoHistory { workspace.history }

    /// Takes the locks, and throws whatever can be known beforehand to stand in the way.
    init(_ pending: [PendingFile], in workspace: Workspace, checksReads: Bool) throws {
        self.workspace = workspace
        self.pending = pending
        self.checksReads = checksReads
        let written = Set(pending.map(\.version.path))
        reads =
            checksReads
            ? workspace.pinned.filter { $1.isUsed && !written.contains($0) }.compactMap(\.value.version) : []
        try workspace.holdLocks(on: Set((reads + pending.map(\.version)).map(\.folder)))
        for file in pending { try file.version.requireWritable() }
        appendices = try pending.map { try $0.appendix(monitor: workspace.monitor) }
        try verify()
        warnings =
            pending.flatMap { $0.file.warnings(on: $0.text) }
            + pending.filter(\.hasOtherLinks).map {
                Diagnostic("\($0.file.name) has other hard links, which keep the old content", kind: .warning)
            }
        if workspace.options.failsOnWarning, let first = warnings.first(where: { $0.kind != .note }) {
            throw first.asFailure
        }
    }

    private func verify() throws {
        /// A transaction could never commit if a log that is being written had to stand still.
        func isStillValid(_ log: FileVersion) -> Bool {
            log.isCurrent() || (log.hasOnlyGrown && (!checksReads || log.otherWriter != nil))
        }
        for (file, appendix) in zip(pending, appendices) {
            if appendix == nil { try file.requireNoOtherWriter(monitor: workspace.monitor) }
            guard appendix == nil ? file.version.isCurrent() && !file.file.lacksLastLine : isStillValid(file.version)
            else {
                throw file.version.conflict
            }
        }
        if let changed = reads.first(where: { !isStillValid($0) }) { throw changed.conflict }
        try workspace.requireIntact()
    }

    func run(statement: String?) throws {
        let files = try zip(pending, appendices).map { file, appendix in
            Commit.File(
                version: file.version, content: file.file.exists ? try file.file.encoded(file.text) : nil,
                appendix: appendix?.lines)
        }
        let landings: [String: Int]
        do {
            landings = try Commit(files: files, fileSystem: workspace.fileSystem, monitor: workspace.monitor).run(
                prepare: { [self] in
                    digests = $0
                    record(statement, texts: pending.map(\.text))
                },
                verify: {
                    if workspace.options.failsOnWarning, case .failure(let error) = undo {
                        throw Self.noUndo(because: error).asFailure
                    }
                    try verify()
                })
        } catch {
            dropRecord()
            throw error
        }
        if undo != nil { try? recordAgain(statement, landings: landings) }
        switch undo {
        case .success(let path): warnings += [history.confirm(path)].compactMap { $0 }
        case .failure(let error): warnings.append(Self.noUndo(because: error))
        case nil: break
        }
    }

    private func record(_ statement: String?, texts: [SplicedContent]) {
        let undoable = pending.indices.filter { !pending[$0].file.isProduct }
        guard let statement, !undoable.isEmpty else { return }
        let edits = undoable.map {
            UndoHistory.Edit(path: pending[$0].version.path, existed: pending[$0].version.file != nil, text: texts[$0])
        }
        undo = Result { try history.prepare(edits, digests: undoable.map { digests[$0] ?? "" }, statement: statement) }
        if case .failure = undo { gap = history.markGap() }
    }

    private func dropRecord() {
        if case .success(let path) = undo { history.drop(path) }
        if let gap { history.drop(gap) }
    }

    /// For lines that landed behind another program's, of which the first record could not know.
    private func recordAgain(_ statement: String?, landings: [String: Int]) throws {
        var (texts, hasMoved) = (pending.map(\.text), false)
        for (index, appendix) in appendices.enumerated() {
            guard let (lines, isAsEdited) = appendix, let start = landings[lines.path],
                !isAsEdited || start != lines.offset
            else { continue }
            let log = try OpenFile(path: lines.path, isLog: true)
            let before = SplicedContent(log, without: min(start, log.count)..<log.count)
            texts[index] = SplicedContent(unchanged: before).applying([Splice(inserting: lines.bytes, at: before.count)]
            )
            (digests[index], hasMoved) = (try Digest.of(texts[index]), true)
        }
        guard hasMoved else { return }
        dropRecord()
        record(statement, texts: texts)
    }

    private static func noUndo(because error: any Error) -> Diagnostic {
        Diagnostic(
            "this change cannot be undone: \((error as? Diagnostic)?.message ?? "no record was written")",
            kind: .warning)
    }
}

extension Workspace {
    /// Saves the pending files. With a statement, `undo` can take them back. `checksReads` makes a change to
    /// any file that was read a conflict. Returns warnings.
    package func save(_ pending: [PendingFile], statement: String?, checksReads: Bool) throws -> [Diagnostic] {
        guard !pending.isEmpty else { return [] }
        let save = try Save(pending, in: self, checksReads: checksReads)
        try save.run(statement: statement)
        return save.warnings
    }

    /// Before a step that cannot be taken back: throws what saving is already known to throw.
    package func requireSavable() throws {
        try requireIntact()
        let pending = try pendingFiles()
        if !pending.isEmpty { _ = try Save(pending, in: self, checksReads: false) }
    }
}
