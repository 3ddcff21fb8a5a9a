import DocLibc

/// File paths as text. They are split at bytes, so a combining mark after a slash does no harm.
package enum Paths {
    package static func join(_ folder: String, _ path: String) -> String {
        path.utf8.first == .slash ? path : folder + (folder.utf8.last == .slash ? "" : "/") + path
    }

    package static func name(of path: String) -> String {
        guard let last = path.utf8.lastIndex(where: { $0 != .slash }) else { return path }
        let start = path.utf8[..<last].lastIndex(of: .slash).map(path.utf8.index(after:)) ?? path.startIndex
        return String(decoding: path.utf8[start...last], as: UTF8.self)
    }

    package static func folder(of path: String) -> String {
        guard let slash = path.utf8.lastIndex(of: .slash) else { return "." }
        return slash == path.startIndex ? "/" : String(decoding: path.utf8[..<slash], as: UTF8.self)
    }

    /// In lower case and without its dot; empty if there is none.
    package static func suffix(of path: String) -> String {
        let name = name(of: path).utf8
        return name.lastIndex(of: .dot).map { String(decoding: name[$0...].dropFirst(), as: UTF8.self).lowercased() }
            ?? ""
    }

    package static func stem(of path: String) -> String {
        let name = name(of: path)
        guard name.utf8.first != .dot, let dot = name.utf8.lastIndex(of: .dot) else { return name }
        return String(decoding: name.utf8[..<dot], as: UTF8.self)
    }

    /// An absolute path with its links resolved, as far as it exists.
    package static func resolved(_ path: String, linksLeft: Int = 40) -> String {
        if let real = realpath(path, nil) {
            defer { free(real) }
            return String(cString: real)
        }
        guard errno == ENOENT, linksLeft > 0, folder(of: path) != path else { return path }
        guard let target = target(ofLink: path) else {
            return join(resolved(folder(of: path), linksLeft: linksLeft - 1), name(of: path))
        }
        return resolved(join(folder(of: path), target), linksLeft: linksLeft - 1)
    }

    /// Nil unless it is a symbolic link.
    package static func target(ofLink path: String) -> String? {
        var target = [UInt8](repeating: 0, count: 4096)
        let length = target.withUnsafeMutableBytes { buffer in
            buffer.baseAddress.map { readlink(path, $0.assumingMemoryBound(to: CChar.self), buffer.count) } ?? -1
        }
        return length > 0 ? String(decoding: target[..<length], as: UTF8.self) : nil
    }

    /// The way from a folder to a path; both are resolved.
    package static func relative(_ path: String, to folder: String) -> String {
        let (target, base) = (
            path.parts(separatedBy: "/").filter { !$0.isEmpty }, folder.parts(separatedBy: "/").filter { !$0.isEmpty }
        )
        let shared = zip(target, base).prefix { $0 == $1 }.count
        let parts = base.dropFirst(shared).map { _ in ".." } + target.dropFirst(shared)
        return parts.isEmpty ? "." : parts.joined(separator: "/")
    }

    package static func isInside(_ path: String, _ folder: String) -> Bool {
        path.utf8.starts(with: join(folder, "").utf8)
    }

    /// Whether a path, with its links resolved, lies in a folder and has no hidden part below that.
    package static func isInPlainSight(_ path: String, in folder: String) -> Bool {
        let real = resolved(path)
        return isInside(real, folder)
            && !String(real.unicodeScalars.dropFirst(join(folder, "").unicodeScalars.count - 1)).parts(separatedBy: "/")
                .dropFirst().contains { $0.utf8.first == .dot }
    }

    /// The names in a folder, sorted; none if it cannot be read.
    package static func entries(of folder: String) -> [String] {
        guard let stream = opendir(folder) else { return [] }
        defer { closedir(stream) }
        var names: [String] = []
        let nameOffset = MemoryLayout<dirent>.offset(of: \.d_name) ?? 0
        while let entry = readdir(stream) {
            let name = String(cString: (UnsafeRawPointer(entry) + nameOffset).assumingMemoryBound(to: CChar.self))
            if name != "." && name != ".." { names.append(name) }
        }
        return names.sorted()
    }

    /// Makes a folder and its parents, readable only by the user.
    package static func makePrivateFolder(_ path: String) throws {
        guard FileStatus(path: path) == nil else { return }
        if folder(of: path) != path { try makePrivateFolder(folder(of: path)) }
        guard mkdir(path, 0o700) == 0 || errno == EEXIST else { throw SystemError() }
    }
}

package enum Environment {
    /// Nil for a variable that is unset or empty.
    package static subscript(name: String) -> String? {
        value(of: name).flatMap { $0.isEmpty ? nil : $0 }
    }

    package static func value(of name: String) -> String? {
        getenv(name).map { String(cString: $0) }
    }

    /// Where history is kept.
    package static var stateFolder: String? { folder(variable: "XDG_STATE_HOME", fallback: ".local/state") }
    /// Where what can be made again is kept.
    package static var cacheFolder: String? { folder(variable: "XDG_CACHE_HOME", fallback: ".cache") }

    private static func folder(variable: String, fallback: String) -> String? {
        let base =
            self[variable].flatMap { $0.utf8.first == .slash ? $0 : nil }
            ?? self["HOME"].map { Paths.join($0, fallback) }
        return base.map { Paths.join($0, "docshell") }
    }
}
