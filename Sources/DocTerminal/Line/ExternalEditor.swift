import CEditLine
import DocBase
import DocCore
import DocLibc

/// The user's own editor.
package enum ExternalEditor {
    /// Returns once it has ended well.
    package static func open(_ path: String) throws {
        let chosen = Environment["VISUAL"] ?? Environment["EDITOR"]
        guard chosen != nil || isatty(STDERR_FILENO) == 1 else {
            throw Diagnostic("there is no terminal for an editor", hint: "set VISUAL or EDITOR to one that needs none")
        }
        let command = chosen ?? "vi"
        let status = dsh_run_editor(command, path)
        guard status != 0 else { return }
        let code = status > 0 && status & 0x7F == 0 ? status >> 8 : nil
        let cause =
            code == 127 || status < 0 ? "could not be started" : code.map { "ended with status \($0)" } ?? "was stopped"
        throw Diagnostic(
            "the editor `\(command)` \(cause), so nothing has changed",
            hint: code == 127 ? "set VISUAL or EDITOR to your editor's command" : nil)
    }
}
