import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Standard input and the other pipes that a run reads. Each is opened once.
final class Pipes {
    /// Called while a scan waits for more input: at once, and again when the wait has become long.
    var onPause: (_ isLong: Bool) throws -> Void = { _ in }
    private let options: SessionOptions
    private let monitor: Monitor
    /// By path; standard input's is empty.
    private var inputs: [String: PipeInput] = [:]
    private var files: [Location: WorkingFile] = [:]

    init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
    }

    func isOpen(_ location: Location) -> Bool { files[location] != nil }

    private func parts(of location: Location) -> (path: String, name: String, reading: Reading) {
        if case .stream(let path, let reading) = location { return (path, path, reading) }
        return ("", "standard input", Reading(format: options.inputFormat).resolved(for: ""))
    }

    func input(at location: Location) throws -> PipeInput {
        let (path, name, _) = parts(of: location)
        if let known = inputs[path] { return known }
        let file = path.isEmpty ? nil : try SystemError.describing("read \(path)") { try OpenFile(path: path) }
        let input = PipeInput(file, name: name, monitor: monitor)
        input.onPause = { [weak self] in try self?.onPause($0) }
        inputs[path] = input
        return input
    }

    func file(at location: Location) throws -> WorkingFile {
        let (_, name, reading) = parts(of: location)
        let file =
            try files[location]
            ?? WorkingFile(
                name: name, version: nil, stream: .pipe(input(at: location)), reading: reading, options: options,
                monitor: monitor)
        files[location] = file
        return file
    }

    /// At the end of the run.
    func finish() {
        for input in inputs.values { input.discardRest() }
    }
}
