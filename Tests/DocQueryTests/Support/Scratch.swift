import DocQuery
import Foundation

/// A store that lasts for one test.
final class Scratch: Sendable {
    static let project = (0..<4).reduce(URL(fileURLWithPath: #filePath)) { url, _ in url.deletingLastPathComponent() }

    let root = FileManager.default.temporaryDirectory.resolvingSymlinksInPath().appending(
        path: "docshell-test-\(UUID())")

    var folder: URL { root.appending(path: "store") }

    init(_ files: [String: String] = [:]) throws {
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        for (name, text) in files { try write(Data(text.utf8), to: name) }
    }

    static func withExamples() throws -> Scratch {
        let scratch = try Scratch()
        try FileManager.default.removeItem(at: scratch.folder)
        try FileManager.default.copyItem(at: project.appending(path: "examples/data"), to: scratch.folder)
        return scratch
    }

    deinit { try? FileManager.default.removeItem(at: root) }

    var options: DocumentStore.Options {
        var options = DocumentStore.Options()
        options.supportFolder = root
        return options
    }

    func open(_ adjust: (inout DocumentStore.Options) -> Void = { _ in }) throws -> DocumentStore {
        var options = options
        adjust(&options)
        return try DocumentStore(folder: folder, options: options)
    }

    func write(_ data: Data, to name: String) throws {
        let file = folder.appending(path: name)
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try data.write(to: file)
    }

    /// Every file, hidden ones too, by its path in the store.
    var files: [String: String] {
        let names = (try? FileManager.default.subpathsOfDirectory(atPath: folder.path)) ?? []
        return names.reduce(into: [:]) { $0[$1] = try? String(contentsOf: folder.appending(path: $1), encoding: .utf8) }
    }
}
