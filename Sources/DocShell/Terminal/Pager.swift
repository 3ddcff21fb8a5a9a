import DocBase
import DocCore
import DocLibc
import DocTerminal

/// Holds a result back until it is known to fit the screen, and sends a longer one to `$PAGER`.
final class Pager {
    private let screen: Stream
    private let command: String
    private let held: ByteBuffer = ByteBuffer()
    private var freeLines: Int
    private var child: (process: pid_t, input: Stream)?

    /// Nil if there is no pager to use.
    init?(on screen: Stream) {
        let command = Environment.value(of: "PAGER") ?? "less"
        guard screen.isCapable, let rows = screen.size?.rows, Self.canStart(command) else { return nil }
        self.screen = screen
        self.command = command
        freeLines = rows - 1
    }

    /// A command that the shell does not find would swallow the result.
    private static func canStart(_ command: String) -> Bool {
        guard let program = command.split(separator: " ").first.map(String.init) else { return false }
        if program.contains(where: "=$~\"'({".contains) { return true }
        let folders = program.includes("/") ? ["."] : Environment["PATH"]?.parts(separatedBy: ":") ?? []
        return folders.contains { access(Paths.join($0, program), X_OK) == 0 }
    }

    func write(_ bytes: Bytes) throws {
        if let child { return try child.input.write(bytes) }
        held.append(bytes)
        freeLines -= bytes.count { $0 == .lineFeed }
        guard freeLines < 0 else { return }
        // Colours come through, and the text stays on the screen afterwards.
        setenv("LESS", "FRX", 0)
        var descriptor: Int32 = -1
        let process = dsh_spawn_reader(command, &descriptor)
        if process > 0 { child = (process, Stream(descriptor, color: .never)) }
        defer { held.truncate() }
        try (child?.input ?? screen).write(held.borrowed)
    }

    /// Shows what is held, or waits for the user to leave the pager.
    func close() {
        try? screen.write(held.borrowed)
        held.truncate()
        guard let (process, input) = child else { return }
        child = nil
        _ = DocLibc.close(input.descriptor)
        _ = try? SystemError.check { waitpid(process, nil, 0) }
    }
}
