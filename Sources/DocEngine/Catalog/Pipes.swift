import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Standard input and the other pipes that a run reads. Each is opened once.
final class Pipes {
    /// Called while a scan waits for more input: at once, and again when the wait has become long.
    var onPause: (_ isLong: Bool) throws -> Void = { _ in }
    /// Set once a write has had standard input as its target, which is then printed at the end of the run.
    var isEditing: Bool = false
    /// The steps that take back the changes to it since the last commit.
    private var reversals: [FileTable.Reversal] = []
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
        var reading = Reading(format: options.inputFormat)
        reading.isLenient = options.isLenient
        return ("", "standard input", reading.resolved(for: ""))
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

    /// Takes all that standard input gave, which has ended.
    func adopt(_ input: PipeInput) throws {
        inputs[""] = input
        _ = try file(at: .standardInput)
    }

    func file(at location: Location) throws -> WorkingFile {
        let (_, name, reading) = parts(of: location)
        let file =
            try files[location]
            ?? WorkingFile(
                name: name, version: nil, stream: .pipe(input(at: location)), reading: reading, options: options,
                monitor: monitor)
        if location == .standardInput, !options.isInteractive {
            file.isEditableCopy = true
            file.onChange = { [weak self] in if let reversal = $0 { self?.reversals.append(reversal) } }
        }
        files[location] = file
        return file
    }

    /// Nil unless a write has had it as its target.
    var editedInput: WorkingFile? { isEditing ? files[.standardInput] : nil }

    func commit() { reversals = [] }

    func rollBack() {
        while let reversal = reversals.popLast() { reversal() }
    }

    /// At the end of the run.
    func finish() {
        for input in inputs.values { input.discardRest() }
    }
}
