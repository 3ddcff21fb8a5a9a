import Foundation
import Testing

@testable import DocBase
@testable import DocCore
@testable import DocEngine
@testable import DocPlan
@testable import DocSource

/// One of the cases in Tests/EndToEnd/cases, whose format test_language.py describes, to be run in this process.
struct LanguageCase: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let files: [String: String]
    var statements: String

    private static let folder = Scratch.project.appending(path: "Tests/EndToEnd/cases")

    /// Those that need neither a command line nor standard input.
    static let all: [LanguageCase] = {
        func texts(in folder: URL, suffix: String) -> [(name: String, text: String)] {
            Paths.entries(of: folder.path).filter { $0.hasSuffix(suffix) }.map {
                ($0, (try? String(contentsOf: folder.appending(path: $0), encoding: .utf8)) ?? "")
            }
        }
        let store = Dictionary(uniqueKeysWithValues: texts(in: folder.appending(path: "store"), suffix: ".json"))
        return texts(in: folder, suffix: ".cases").flatMap { read($0.text, name: $0.name, store: store) }
    }()

    private static func read(_ text: String, name: String, store: [String: String]) -> [LanguageCase] {
        var (cases, files): ([LanguageCase?], [String: String]) = ([], store)
        var openFile: String?
        for (index, line) in text.parts(separatedBy: "\n").enumerated() {
            let rest = String(line.dropFirst(2))
            switch line.first {
            case "#": files = store
            case "@":
                let file = rest.parts(separatedBy: " ")[0]
                (files[file], openFile) = (rest.dropFirst(file.count + 1) + "\n", file)
            case ">":
                let statements = rest.components(separatedBy: "  => ")[0]
                cases.append(
                    LanguageCase(testDescription: "\(name):\(index + 1)", files: files, statements: statements))
                openFile = nil
            case ".":
                if let openFile {
                    files[openFile]? += rest + "\n"
                } else {
                    cases[cases.count - 1]?.statements += "\n" + rest
                }
            case "$", "<": cases[cases.count - 1] = nil
            default: break
            }
        }
        return cases.compactMap { $0 }
    }

    /// All that running it shows: results, then warnings, then the error.
    func transcript(
        in scratch: Scratch, monitor: Monitor = Monitor(), adjust: (inout SessionOptions) -> Void = { _ in }
    ) throws -> String {
        var options = SessionOptions()
        (options.format, options.stateFolder, options.cacheFolder, options.isOffline) = (.jsonl, nil, nil, true)
        adjust(&options)
        let host = RecordingHost()
        let session = try Session(folder: scratch.folder.path, options: options, monitor: monitor, host: host)
        var ending = ""
        // The limits on nesting need a deeper stack than a test has.
        WorkerThread {
            do {
                try session.readStoreFile()
                try session.parseWhole([Script(name: "-e", text: statements)]).forEach(session.run)
                try session.finish()
            } catch {
                ending = (error as? Diagnostic)?.rendered() ?? "\(error)"
            }
        }?.join()
        return host.output.bytes().string + host.warnings.joined() + ending
    }
}
