import DocBase
import DocCore
import DocFiles
import DocSource

/// The files in the store's `public/`. Hidden ones, and links that lead to those or out of it, are not served.
struct PublicFolder {
    private static let types: [String: String] = [
        "html": "text/html", "htm": "text/html", "css": "text/css", "js": "text/javascript", "mjs": "text/javascript",
        "txt": "text/plain", "md": "text/markdown", "csv": "text/csv", "json": "application/json",
        "map": "application/json", "webmanifest": "application/manifest+json", "xml": "application/xml",
        "pdf": "application/pdf", "wasm": "application/wasm", "svg": "image/svg+xml", "png": "image/png",
        "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif", "webp": "image/webp", "avif": "image/avif",
        "heic": "image/heic", "ico": "image/x-icon", "woff": "font/woff", "woff2": "font/woff2", "ttf": "font/ttf",
        "otf": "font/otf", "mp3": "audio/mpeg", "m4a": "audio/mp4", "wav": "audio/wav", "mp4": "video/mp4",
        "webm": "video/webm",
    ]

    private let workspace: Workspace

    init(in workspace: Workspace) {
        self.workspace = workspace
    }

    /// Nil if it has no such file.
    func reply(to request: Request) throws -> Reply? {
        guard case let folder = Paths.join(workspace.folder, "public"), FileStatus(path: folder)?.isFolder == true,
            request.segments.allSatisfy({ $0.utf8.first != .dot && !$0.utf8.contains { $0 == .slash || $0 == 0 } })
        else { return nil }
        var path = request.segments.reduce(folder, Paths.join)
        let isFolder = FileStatus(path: path)?.isFolder == true
        if isFolder { path = Paths.join(path, "index.html") }
        workspace.readSet?.note(path)
        guard FileStatus(path: path)?.isRegular == true, Paths.isInPlainSight(folder, in: workspace.folder),
            Paths.isInPlainSight(path, in: Paths.resolved(folder))
        else { return nil }
        if isFolder, !request.hasTrailingSlash, let last = request.segments.last {
            // The page's relative links need the slash.
            return Reply(status: 302, headers: [("Location", Bytes(last).percentEncoded + "/")])
        }
        let name = workspace.name(of: path)
        let file = try SystemError.describing("read \(name)") { try OpenFile(path: path, name: name) }
        let type = Self.types[Paths.suffix(of: path)] ?? "application/octet-stream"
        var reply = Reply(file, type: type.hasPrefix("text/") ? type + "; charset=utf-8" : type)
        try reply.addTag(version: file.status.stampText)
        return reply
    }
}
