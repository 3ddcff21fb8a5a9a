import DocBase
import DocCore
import DocLibc

/// A path with `*`, `?` or `[…]` in its parts, or `**` for any number of folders.
package struct FilePattern {
    private let text: String

    package init(text: String) {
        self.text = text
    }

    /// Whether a path is to be taken as one. A file of that very name comes first.
    package static func isPattern(_ given: String, in folder: String) -> Bool {
        let path = Paths.join(folder, given)
        guard given.utf8.contains(where: isSpecial), FileStatus(path: path) == nil else { return false }
        return given.utf8.contains { $0 == .star || $0 == UInt8(ascii: "?") }
            || (try? FilePattern(text: path).matches())?.isEmpty == false
    }

    private static func isSpecial(_ byte: UInt8) -> Bool { "*?[".utf8.contains(byte) }

    /// That of the last folder before its first special part.
    package static func name(of pattern: String) -> String {
        pattern.parts(separatedBy: "/").prefix { !$0.utf8.contains(where: isSpecial) }.last {
            !["", ".", ".."].contains($0)
        } ?? "files"
    }

    /// The regular files, in the order of their paths, where digits count as numbers. As in a shell, a name that starts with a dot matches only a
    /// part that does, and `**` follows no link. The text is an absolute path.
    package func matches(monitor: Monitor? = nil) throws -> [(path: String, status: FileStatus)] {
        var parts = text.parts(separatedBy: "/").filter { !$0.isEmpty }
        if parts.last == "**" { parts.append("*") }
        var paths = ["/"]
        for part in parts {
            var seen: Set<String> = []
            paths = try paths.flatMap { folder in
                try monitor?.check()
                return try part == "**"
                    ? Self.folders(from: folder, monitor: monitor) : Self.entries(of: folder, matching: part)
            }.filter { seen.insert($0).inserted }
        }
        let files: [(path: String, status: FileStatus)] = paths.compactMap { path in
            FileStatus(path: path).flatMap { $0.isRegular ? (path, $0) : nil }
        }
        let keys = files.map { Array(Bytes($0.path).naturalKey) + [0] + $0.path.utf8 }
        return files.indices.sorted { keys[$0].lexicographicallyPrecedes(keys[$1]) }.map { files[$0] }
    }

    /// Whether it may match a file with that absolute path, which need not exist.
    package func mayMatch(_ path: String) -> Bool {
        text.includes("**")
            ? fnmatch(text.substituting("**/", with: "*"), path, 0) == 0 : fnmatch(text, path, FNM_PATHNAME) == 0
    }

    private static func entries(of folder: String, matching part: String) throws -> [String] {
        let literal = Paths.join(folder, part)
        guard part.utf8.contains(where: isSpecial), FileStatus(path: literal) == nil else { return [literal] }
        return try listing(folder).filter { fnmatch(part, $0, FNM_PERIOD) == 0 }.map { Paths.join(folder, $0) }
    }

    /// A folder that cannot be read must not pass for an empty one.
    private static func listing(_ folder: String) throws -> [String] {
        guard FileStatus(path: folder)?.isFolder == true else { return [] }
        guard access(folder, R_OK | X_OK) == 0 else {
            throw Diagnostic("cannot read the folder \(folder): \(SystemError().reason)")
        }
        return Paths.entries(of: folder)
    }

    private static func folders(from top: String, monitor: Monitor?) throws -> [String] {
        var (found, next) = ([top], 0)
        while next < found.count {
            try monitor?.check()
            let folder = found[next]
            found += try listing(folder).filter { !$0.hasPrefix(".") }.map { Paths.join(folder, $0) }.filter {
                FileStatus(path: $0)?.isFolder == true && Paths.target(ofLink: $0) == nil
            }
            next += 1
        }
        return found
    }
}
