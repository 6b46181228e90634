"""One HTML page with cost, status, trees and budgets."""
