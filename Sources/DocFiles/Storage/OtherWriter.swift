import DocBase
import DocCore
import DocLibc

/// A program that has a file open for writing. Replacing the file would leave it writing into one that is gone.
struct OtherWriter {
    /// Such as `nginx (process 812)`; nil for a process that this user cannot see.
    let name: String?
    /// False if it writes at a position of its own, and so would write over lines that are appended.
    let isAppending: Bool

    /// Nil if there is none, or the system cannot tell.
    static func of(_ file: OpenFile, at path: String) -> OtherWriter? {
        let isOpen = dsh_is_open_for_writing(file.descriptor)
        guard isOpen != 0 else { return nil }
        let writers = visibleWriters(of: path)
        return writers.first { !$0.isAppending } ?? writers.first
            ?? (isOpen > 0 && dsh_is_open_for_writing(file.descriptor) > 0
                ? OtherWriter(name: nil, isAppending: true) : nil)
    }

    private static func visibleWriters(of path: String) -> [OtherWriter] {
        Paths.entries(of: "/proc").filter { Int($0) != nil }.flatMap { process in
            Paths.entries(of: "/proc/\(process)/fd").compactMap { descriptor -> OtherWriter? in
                guard Paths.target(ofLink: "/proc/\(process)/fd/\(descriptor)") == path,
                    let line = KernelText.lines(of: "/proc/\(process)/fdinfo/\(descriptor)").first(where: {
                        $0.hasPrefix("flags:")
                    }),
                    let flags = Int32(String(line.dropFirst(6)).trimmed, radix: 8), flags & O_ACCMODE != O_RDONLY
                else { return nil }
                let program = KernelText.lines(of: "/proc/\(process)/comm").first ?? "a program"
                return OtherWriter(name: "\(program) (process \(process))", isAppending: flags & O_APPEND != 0)
            }
        }
    }

    func refusal(of file: String, isInsert: Bool) -> Diagnostic {
        Diagnostic(
            "\(name ?? "another program") has \(file) open for writing\(isInsert ? ", and not in append mode" : ""), so nothing was written",
            hint: isInsert
                ? "it would write over the new lines; stop it, or have it append (`>>` in a shell)"
                : "saving would replace the file, and what it writes afterwards would be lost; stop it first",
            cause: .conflict)
    }
}
