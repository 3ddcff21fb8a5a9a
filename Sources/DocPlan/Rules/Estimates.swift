import DocSyntax

/// What the rules may know of the data. Each gives nil for a source that is no file, and may be costly to read twice.
package struct Estimates {
    package struct Sample {
        package let rowCount: Double
        /// For each path that was asked about.
        package let distinctCounts: [Double]

        package init(rowCount: Double, distinctCounts: [Double]) {
            (self.rowCount, self.distinctCounts) = (rowCount, distinctCounts)
        }
    }

    /// Roughly how many bytes a pipeline's source has.
    let size: (Expression) -> Int?
    /// Judges by its first documents.
    let sample: (Expression, _ paths: [[String]]) -> Sample?

    package init(size: @escaping (Expression) -> Int?, sample: @escaping (Expression, [[String]]) -> Sample?) {
        (self.size, self.sample) = (size, sample)
    }
}
