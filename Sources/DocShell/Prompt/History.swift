import DocBase
import DocCore
import DocLibc
import DocSyntax
import DocTerminal

/// The statements that were typed, in a file that several shells append to. docs/storage.md has the format.
final class History {
    /// Only this much of the file's end is read.
    private static let readLimit: Int = 1 << 20

    private let editor: LineEditor
    private let path: String?
    /// How much of the file the editor has been given.
    private var offset: Int = 0

    init(folder: String?, editor: LineEditor) {
        self.editor = editor
        path = folder.map { Paths.join($0, "history-1.jsonl") }
        catchUp()
    }

    /// An entry that starts with a space or spells out a secret can be recalled, but only in this shell.
    func add(_ entry: String) {
        guard !entry.trimmed.isEmpty else { return }
        if !entry.hasPrefix(" "), !Secrets.areSpelledOut(in: entry) { try? append(entry) }
        catchUp()
        editor.remember(entry)
    }

    private func append(_ entry: String) throws {
        guard let path else { return }
        try Paths.makePrivateFolder(Paths.folder(of: path))
        let descriptor = try SystemError.check { open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0o600) }
        defer { close(descriptor) }
        // One write, so that the entries of two shells never mix.
        try Descriptors.write(Bytes(Value(entry).json.string + "\n"), to: descriptor)
    }

    /// Takes in what any shell has appended since the last look.
    private func catchUp() {
        guard let path, let size = FileStatus(path: path)?.size, size > offset else { return }
        let descriptor = open(path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { return }
        defer { close(descriptor) }
        let start = max(offset, size - Self.readLimit)
        var bytes = [UInt8](repeating: 0, count: size - start)
        let count = pread(descriptor, &bytes, size - start, off_t(start))
        guard count > 0, let end = bytes[..<count].lastIndex(of: .lineFeed) else { return }
        offset = start + end + 1
        for line in bytes[..<end].split(separator: .lineFeed) {
            if let entry = try? Value(parsing: Bytes(Array(line)), name: path).string { editor.remember(entry) }
        }
    }
}
