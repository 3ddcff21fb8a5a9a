package let version: String = "0.1.0"

package struct SessionOptions: Sendable {
    package var format: OutputFormat = .json
    package var isDryRun: Bool = false
    package var isReadOnly: Bool = false
    package var isStrict: Bool = false
    package var isOffline: Bool = false
    package var failsOnWarning: Bool = false
    /// Leave cells that look like formulas as they are, in exports.
    package var isVerbatim: Bool = false
    /// At the prompt: keep `$_`, show what a write changed, and index keys at once.
    package var isInteractive: Bool = false
    /// Whether `load` may name a missing file, because a later statement may make it.
    package var mayCreateLoadedFiles: Bool = true
    /// Whether the collection `input` is standard input.
    package var readsStandardInput: Bool = false
    /// In seconds, for connecting and for each stall.
    package var timeout: Double = 30
    package var bodyLimit: Int = 4 << 30
    package var stateFolder: String? = Environment.stateFolder
    package var cacheFolder: String? = Environment.cacheFolder
    /// The columns that charts and help may take.
    package var textWidth: @Sendable () -> Int = { 80 }

    package init() {}
}

/// What a session needs from the program around it. DocQuery itself never prints.
package protocol SessionHost: AnyObject {
    /// Where a statement's result goes. With `holdsBack`, nothing may be shown before it is finished.
    func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink
    /// Lines of plain text, from `print`, `watch` or a dry run.
    func write(_ lines: Bytes) throws
    /// What a write did, or another remark.
    func summarize(_ text: String)
    func warn(_ warning: Diagnostic)
    /// The first lines that a commit changed, each starting with `+` or `-`.
    func showSaved(preview: [String])
    /// A sink that redraws the result of `watch`; nil where events are wanted instead.
    func makeLiveSink(title: String) -> (any ResultSink)?
}

/// `exit` was run.
package struct ExitRequest: Error {
    package let status: Int32
}
